"""Plain text and LaTeX to expressions."""

"""Results as text, Markdown, LaTeX and plots."""

"""LaTeX as authors write it, read into trees. What a name means is left to the document that holds it."""

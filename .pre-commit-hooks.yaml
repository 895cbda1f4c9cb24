- id: derive-check
  name: derive check
  description: Verify the algebra in Markdown, Quarto, R Markdown, LaTeX and notebooks.
  entry: derive check
  language: python
  files: (?i)\.(md|markdown|qmd|rmd|tex|ipynb)$
  require_serial: true

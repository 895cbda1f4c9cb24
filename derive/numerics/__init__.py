"""Numbers from formulas: compiling for mpmath or Arb, quadrature, tails, roots and rounding."""

"""Exact integrals and sums, under a time limit."""

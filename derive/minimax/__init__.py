"""Least-favorable priors and their certificates."""

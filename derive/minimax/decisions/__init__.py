"""Minimax rules with finitely many actions: tests, classification, and absolute error on a finite space."""

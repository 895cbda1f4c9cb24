"""Minimax rules that choose among finitely many actions: tests, classification, and absolute error on a finite space."""

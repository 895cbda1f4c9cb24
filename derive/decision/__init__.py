"""Losses, Bayes actions and risk."""

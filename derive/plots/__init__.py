"""Plots of results. Their numbers are for the eye, and are not certified."""

"""Families, typed densities, sufficient statistics and expectations."""

"""The one judge of claims, and the steps of a derivation."""

"""Domains, values, errors and limits: the vocabulary that every other layer shares."""

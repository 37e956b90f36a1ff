"""Selectors and models tried on labels that are already known."""

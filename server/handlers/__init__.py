"""Requests, checked against the state and turned into events."""

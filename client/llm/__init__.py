"""Asks a language model for suggestions. Only this package sends text off the machine."""

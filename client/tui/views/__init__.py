"""Replies turned into lines. Pure functions of the data and the room."""

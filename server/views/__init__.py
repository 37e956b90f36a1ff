"""A project's state as people read it: cards, entries, overviews and moments."""

"""What remembers: the event log, the items and their vectors, and the fold to state."""

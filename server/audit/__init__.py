"""Questions put to the log. Nothing here writes."""

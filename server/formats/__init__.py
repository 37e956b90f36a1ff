"""Files as people have them, read into records and written from rows."""

"""Files into a project, and its answers out again."""

"""Active learning on arrays. Nothing here knows about project files or HTTP."""

"""The things that labelog can ask or show, each with its own keys."""

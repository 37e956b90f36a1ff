"""Ways to choose which items to ask about next."""

"""How good a model is, and how well people agree."""

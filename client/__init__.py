"""What a person touches: the terminal app, the command line and the Python client."""

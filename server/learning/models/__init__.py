"""What learns: the default model, the classic ones and the networks."""

"""What decides: commands, the queue, the trainer, HTTP, audit and file formats."""

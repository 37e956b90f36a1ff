"""The trainer, which follows the log in a process of its own."""

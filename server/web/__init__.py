"""The server as a process that speaks HTTP."""

"""What a program, or the command line, does to a project file."""

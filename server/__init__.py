"""What decides. docs/architecture.md gives the order in which its folders import each other."""

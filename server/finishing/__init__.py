"""The statistics of finishing a project. docs/finishing.md has the equations and assumptions."""

"""The parts of the default model. docs/learner.md explains how they fit together."""

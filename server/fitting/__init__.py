"""A project's state as Datasets and fitted models."""

"""Files as people have them, read into records and written from rows."""

from importlib import import_module
from types import ModuleType


def load(module: str) -> ModuleType:
    """A format's module loads only when a file needs it."""
    return import_module(f"{__name__}.{module}")

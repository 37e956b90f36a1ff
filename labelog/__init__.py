"""A labeling server that learns while you label, with an event log that replays.

The public names are listed in `__init__.pyi`. Each loads when it is first used, so that a client
never pays for scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

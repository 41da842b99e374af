"""Classify VLA FIRST radio sources as Compact, FRI, FRII or Bent. Start from `Classifier`."""

import lazy_loader

__version__ = "0.5.0"

# __init__.pyi lists the API. Each name is imported on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

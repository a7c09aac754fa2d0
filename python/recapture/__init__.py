"""Estimate the defects that remain after a review, by capture-recapture."""

import lazy_loader

# The public names are those of __init__.pyi. Each is imported on first use, to keep start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

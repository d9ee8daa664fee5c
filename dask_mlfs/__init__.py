"""Feature selection for multi-label data, above all text, on Dask."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi and load on first use, so the command starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

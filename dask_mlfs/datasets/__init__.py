"""Generated data in which the terms that matter are known."""

import lazy_loader

# Workers need `_drawing` alone. The rest would cost each of them 90 MB, for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

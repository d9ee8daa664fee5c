"""Whole models on whole data sets, with the names of features and labels kept in step."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Multi-label LIBSVM, with or without the header of the Extreme Classification Repository."""

from dask_mlfs.io._readers.libsvm.files import read, recognises

__all__ = ["read", "recognises"]

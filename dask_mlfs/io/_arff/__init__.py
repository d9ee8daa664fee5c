"""ARFF, as Mulan and MEKA write it."""

from dask_mlfs.io._arff.files import read, recognises

__all__ = ["read", "recognises"]

"""ARFF, as Mulan and MEKA write it."""

from dask_mlfs.io._readers.arff.files import read, recognises

__all__ = ["read", "recognises"]

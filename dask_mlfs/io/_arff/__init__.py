"""ARFF, as Mulan and MEKA write it."""

from dask_mlfs.io._arff.layout import read_layout

__all__ = ["read_layout"]

"""Writing a `Dataset` in the formats that other tools read."""

from dask_mlfs.io._writers.arff import write_arff
from dask_mlfs.io._writers.libsvm import write_libsvm

__all__ = ["write_arff", "write_libsvm"]

"""Reading and writing multi-label data."""

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._read import read
from dask_mlfs.io._report import print_records, write_records
from dask_mlfs.io._save import require_writable, write

__all__ = [
    "Dataset",
    "ReadError",
    "print_records",
    "read",
    "require_writable",
    "write",
    "write_records",
]

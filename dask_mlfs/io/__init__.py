"""Reading and writing multi-label data."""

from dask_mlfs.io._atomic import whole_or_nothing
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._label_names import read_label_names
from dask_mlfs.io._readers.read import read
from dask_mlfs.io._storage import Location, StorageOptions, locate, options_by_protocol
from dask_mlfs.io._writers.results import (
    names_table,
    print_batches,
    print_records,
    table_suffix,
    write_batches,
    write_records,
)
from dask_mlfs.io._writers.write import require_writable, write

__all__ = [
    "Dataset",
    "Location",
    "ReadError",
    "StorageOptions",
    "locate",
    "names_table",
    "options_by_protocol",
    "print_batches",
    "print_records",
    "read",
    "read_label_names",
    "require_writable",
    "table_suffix",
    "whole_or_nothing",
    "write",
    "write_batches",
    "write_records",
]

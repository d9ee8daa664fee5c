"""Preparing data for a model that measures distances."""

from dask_mlfs.preprocessing._duplicates import WithoutDuplicates, drop_duplicates
from dask_mlfs.preprocessing._scaler import RangeScaler

__all__ = ["RangeScaler", "WithoutDuplicates", "drop_duplicates"]

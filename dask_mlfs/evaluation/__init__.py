"""Measuring data sets."""

from dask_mlfs.evaluation._describe import Description, describe

__all__ = ["Description", "describe"]

"""Whole models on whole data sets, with the names of features and labels kept in step."""

from dask_mlfs.tagging._apply import transform
from dask_mlfs.tagging._tag import tag
from dask_mlfs.tagging._train import train

__all__ = ["tag", "train", "transform"]

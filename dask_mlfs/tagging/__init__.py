"""Whole models on whole data sets, with the names of features and labels kept in step."""

from dask_mlfs.tagging._apply import transform
from dask_mlfs.tagging._defaults import make_vectorizer
from dask_mlfs.tagging._derive import reduce, vectorize
from dask_mlfs.tagging._explain import explain
from dask_mlfs.tagging._keywords import keywords
from dask_mlfs.tagging._summary import describe_model
from dask_mlfs.tagging._tag import tag
from dask_mlfs.tagging._train import train

__all__ = [
    "describe_model",
    "explain",
    "keywords",
    "make_vectorizer",
    "reduce",
    "tag",
    "train",
    "transform",
    "vectorize",
]

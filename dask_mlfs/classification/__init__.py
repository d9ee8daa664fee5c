"""Multi-label classifiers."""

from dask_mlfs.classification._base import Classifier
from dask_mlfs.classification._mlm import MLMLMClassifier

__all__ = ["Classifier", "MLMLMClassifier"]

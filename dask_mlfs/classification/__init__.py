"""Multi-label classifiers."""

from dask_mlfs.classification._base import Classifier
from dask_mlfs.classification._boosting import AdaBoostMHClassifier
from dask_mlfs.classification._chain import ChainClassifier
from dask_mlfs.classification._linear import LinearClassifier
from dask_mlfs.classification._mlm import MLMLMClassifier
from dask_mlfs.classification._names import CLASSIFIERS, make_classifier

__all__ = [
    "CLASSIFIERS",
    "AdaBoostMHClassifier",
    "ChainClassifier",
    "Classifier",
    "LinearClassifier",
    "MLMLMClassifier",
    "make_classifier",
]

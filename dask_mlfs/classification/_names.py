"""Classifiers by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dask_mlfs._blocks.estimator import check_option
from dask_mlfs.classification._base import Classifier
from dask_mlfs.classification._boosting import AdaBoostMHClassifier
from dask_mlfs.classification._chain import BASES, ChainClassifier
from dask_mlfs.classification._linear import LinearClassifier
from dask_mlfs.classification._mlm import MLMLMClassifier

CLASSIFIERS: dict[str, Callable[..., Classifier]] = {
    "linear": LinearClassifier,
    **{base: partial(ChainClassifier, base) for base in BASES},
    "mlm": MLMLMClassifier,
    "adaboost": AdaBoostMHClassifier,
}


def make_classifier(name: str, thresholds: str = "tuned", random_state: Any = None) -> Classifier:
    """The classifier that the command line's `--classifier` names.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.make_classifier("nb")
    ChainClassifier(base='nb', thresholds='tuned')
    """
    check_option(name, "classifier", tuple(CLASSIFIERS))
    return CLASSIFIERS[name](thresholds=thresholds, random_state=random_state)

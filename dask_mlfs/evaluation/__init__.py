"""Measuring data sets and predictions, and splitting data to do so honestly."""

from dask_mlfs.evaluation._baselines import ALL, BASELINES
from dask_mlfs.evaluation._compare import compare
from dask_mlfs.evaluation._comparison import Comparison, Recommendation
from dask_mlfs.evaluation._describe import Description, describe
from dask_mlfs.evaluation._evaluate import Evaluation, evaluate
from dask_mlfs.evaluation._measure import measure
from dask_mlfs.evaluation._measures import Measures
from dask_mlfs.evaluation._split import MultilabelStratifiedKFold, train_test_split

__all__ = [
    "ALL",
    "BASELINES",
    "Comparison",
    "Description",
    "Evaluation",
    "Measures",
    "MultilabelStratifiedKFold",
    "Recommendation",
    "compare",
    "describe",
    "evaluate",
    "measure",
    "train_test_split",
]

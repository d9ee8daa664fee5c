"""Selectors by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dask_mlfs._blocks.estimator import check_option
from dask_mlfs._core.selection.scorers import BUILT_IN
from dask_mlfs.selection._base import Selector
from dask_mlfs.selection._dmmc import DMMCEFS
from dask_mlfs.selection._ensemble import MeanEnsembleSelector, VoteEnsembleSelector
from dask_mlfs.selection._filter import FilterSelector
from dask_mlfs.selection._kruskal import KruskalFIDSelector

METHODS: dict[str, Callable[..., Selector]] = {
    "dmmc": DMMCEFS,
    "dmmc-pairwise": partial(DMMCEFS, redundancy="pairwise"),
    "mean": MeanEnsembleSelector,
    "vote": VoteEnsembleSelector,
    **{name: partial(FilterSelector, name) for name in BUILT_IN},
    "kruskal": KruskalFIDSelector,  # The same ranking as its filter, with its own "auto".
}


def make_selector(
    method: str, n_features_to_select: int | float | str = "auto", random_state: Any = None
) -> Selector:
    """The selector that the command line's `--method` names.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.make_selector("chi2", 100)
    FilterSelector(n_features_to_select=100, scorer='chi2')
    """
    check_option(method, "method", tuple(METHODS))
    return METHODS[method](n_features_to_select=n_features_to_select, random_state=random_state)

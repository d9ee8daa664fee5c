"""Many selectors on the same rows."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

from dask_mlfs._blocks.estimator import draw_seed
from dask_mlfs._blocks.inputs import open_labels
from dask_mlfs._passes.selection.shared import score_ahead
from dask_mlfs._passes.survey import survey
from dask_mlfs.selection._base import Selector


def fit_together(selectors: Sequence[Selector], X: Any, Y: Any) -> list[float]:
    """Fit each selector in place, as its own `fit` would, but on shared reads of the data.

    All share one survey. Filters with one seed share a scoring read, and so do ensembles with one
    seed and number of partitions. Scores may differ in their last digits, and rankings do not.

    Returns
    -------
    list of float
        The seconds that each selector took, with an even share of the reads that it joined.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> selectors = [mlfs.make_selector(name, 1, random_state=0) for name in ("ig", "chi2")]
    >>> seconds = mlfs.fit_together(selectors, [[2, 1], [2, 0]], [0, 1])
    >>> [each.get_support().tolist() for each in selectors]
    [[False, True], [False, True]]
    """
    return fit_selectors(selectors, X, Y, for_tagger=False)


def fit_selectors(selectors: Sequence[Selector], X: Any, Y: Any, for_tagger: bool) -> list[float]:
    """`fit_together`. See `SurveyedData.for_tagger`."""
    if not selectors:
        return []
    start = perf_counter()
    constraints = []
    for selector in selectors:
        features, own = selector._open(X)
        constraints.append(own)
    labels = open_labels(Y)
    data = survey(features, labels, stratify=any(each._stratifies() for each in selectors))
    data = data._replace(for_tagger=for_tagger)
    surveyed = perf_counter()

    seeds = [draw_seed(each.random_state) for each in selectors]
    # A selector that excludes features scores other data than the rest do.
    plans = [
        None if len(own.excluded) else each._plan(data, seed)
        for each, own, seed in zip(selectors, constraints, seeds, strict=True)
    ]
    joined = [plan for plan in plans if plan]
    score_ahead(data, joined)
    surveying, scoring = surveyed - start, perf_counter() - surveyed

    seconds = []
    for selector, own, seed, plan in zip(selectors, constraints, seeds, plans, strict=True):
        start = perf_counter()
        selector._fit_surveyed(data, labels, own, seed)
        shared = surveying / len(selectors) + (scoring / len(joined) if plan else 0)
        seconds.append(perf_counter() - start + shared)
    return seconds

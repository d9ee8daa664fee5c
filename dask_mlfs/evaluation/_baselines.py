"""Selections that ignore the labels, which a method must beat to be worth its time."""

from typing import Any
from zlib import crc32

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.ranking import best_first
from dask_mlfs._passes.survey import SurveyedData
from dask_mlfs.selection._base import Selector, automatic_count

ALL = "all"
BASELINES: tuple[str, ...] = (ALL, "random", "frequent")


class Baseline(Selector):
    """Keep "random" features, or the "frequent" ones: those that are non-zero in most rows."""

    def __init__(
        self,
        rule: str,
        *,
        n_features_to_select: int | float | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.rule = rule
        self.n_features_to_select = n_features_to_select
        self.random_state = random_state

    def _check_parameters(self) -> None:
        """`compare` has checked the rule."""

    def _rank(self, data: SurveyedData, k: int | None, seed: int) -> tuple[Array, Array, int]:
        scores = data.columns.present.astype(float)
        if self.rule == "random":
            # The rows seed it too. One draw for all folds would look perfectly stable.
            rows = crc32(scores.tobytes() + data.positives.tobytes())
            scores = np.random.default_rng([seed, rows]).random(data.n_features)
        return scores, best_first(scores), k or automatic_count(data)

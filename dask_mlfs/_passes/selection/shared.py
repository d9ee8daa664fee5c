"""Scoring once for many selectors. The scores wait in the memo of the data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from dask_mlfs._blocks.graph import Lazy, call
from dask_mlfs._blocks.run import persist
from dask_mlfs._core.selection.scorers import LabelScorer, Scorer
from dask_mlfs._passes.partitions import split
from dask_mlfs._passes.selection.scoring import Request, Scores, score_partitions
from dask_mlfs._passes.survey import SurveyedData


class Plan(NamedTuple):
    """Which scorers a selector runs, and on which partitions."""

    scorers: Sequence[Scorer]
    n_partitions: int | Literal["chunks"]
    seed: int


def score_ahead(data: SurveyedData, plans: Iterable[Plan]) -> None:
    """Run all the scorers of the plans, in one read for each way to partition the rows."""
    wanted: dict[tuple[int | Literal["chunks"], int], list[Scorer]] = defaultdict(list)
    for plan in plans:
        if not any(map(_depends_on_depth, plan.scorers)):
            scorers = wanted[plan.n_partitions, plan.seed]
            scorers += [each for each in plan.scorers if each not in scorers]
    for (n_partitions, seed), scorers in wanted.items():
        scores = recall_scores(data, Plan(scorers, n_partitions, seed), data.n_features)
        data.memo["scores", n_partitions, seed] = scorers, persist(scores, "scoring")


def recall_scores(data: SurveyedData, plan: Plan, depth: int, by_label: bool = False) -> list[Lazy]:
    """`score_partitions` for a plan. It reads nothing if `score_ahead` has the scores."""
    known, scores = data.memo.get(("scores", plan.n_partitions, plan.seed), ([], []))
    if not by_label and all(scorer in known for scorer in plan.scorers):
        positions = [known.index(scorer) for scorer in plan.scorers]
        return [call(_pick, partition, positions) for partition in scores]
    splits = split(data, plan.n_partitions, plan.seed)
    return score_partitions(data, splits, Request(plan.scorers, depth, by_label), plan.seed)


def _depends_on_depth(scorer: Scorer) -> bool:
    return isinstance(scorer, LabelScorer) and scorer.aggregate == "round_robin"


def _pick(scores: list[Scores], positions: list[int]) -> list[Scores]:
    return [scores[position] for position in positions]

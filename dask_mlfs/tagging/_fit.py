"""How a tagger is fitted. `train` ships the result, and `evaluate` and `compare` measure it.

It differs from `Pipeline.fit` in three ways. The rows that calibrate a `LinearClassifier` are kept
from the steps before it too. "auto" keeps more of a small corpus's terms. And tf-idf rows get
length 1 again after a selector, so that the selected terms alone can make them.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.estimator import draw_seed
from dask_mlfs._blocks.inputs import aligned, deliver, open_features, open_rows
from dask_mlfs._blocks.keep import keep_collection
from dask_mlfs._blocks.large_chunks import keep_in_large_chunks
from dask_mlfs._core.arrays.csr import to_csr
from dask_mlfs._core.arrays.scaling import unit_rows
from dask_mlfs._core.text.other_columns import change_terms
from dask_mlfs._passes.classification.held_out import MANY_ROWS
from dask_mlfs._passes.subsets import Subset, take
from dask_mlfs.classification import Classifier, LinearClassifier
from dask_mlfs.selection import Selector
from dask_mlfs.selection._together import fit_selectors
from dask_mlfs.text import TextVectorizer


class UnitRows(BaseEstimator):
    """Scales each row's terms to length 1. A saved tagger does without: its vectorizer does that.

    The last `n_others` features are not terms.
    """

    def __init__(self, n_others: int = 0) -> None:
        self.n_others = n_others

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        features = open_features(X)
        chunks = map_chunks(change_terms, unit_rows, self.n_others, features.chunks)
        return deliver(chunks, features, to_csr(features.empty).astype(float), features.names)


class LabelledRows(NamedTuple):
    X: Any
    Y: Any


class HoldOut(NamedTuple):
    """Which rows the steps before a classifier are fitted on."""

    final: LabelledRows
    pilot: LabelledRows | None = None
    """For copies of the steps that serve only to calibrate, if the `final` ones see all rows."""
    held_out: Subset | None = None


def fit_tagger(steps: Sequence[Any], X: Any, Y: Any, made_by: TextVectorizer | None) -> Pipeline:
    """Fit `steps` in place. If X holds terms already, they were `made_by` that vectorizer."""
    first, *others = steps
    if not isinstance(steps[-1], Classifier):
        return make_pipeline(*steps).fit(X, Y)
    counts = [getattr(step, "n_features_to_select", "all") for step in steps]
    require_memory(steps[-1], min(filter(_is_count, counts), default=1), Y)
    if isinstance(first, TextVectorizer):
        terms, Y = keep_in_large_chunks(first.fit_transform(X), Y)
        rest = fit_tagger(others, terms, Y, first)
        return make_pipeline(first, *rest.named_steps.values())
    *front, classifier = steps
    if not front:
        return make_pipeline(fit_classifier(classifier, [], [], LabelledRows(X, Y), None, made_by))
    plan, pilots = plan_hold_out(classifier, X, Y), []
    if plan.pilot:
        pilots = list(map(clone, front))
        _fit_front(pilots, plan.pilot, made_by)
    _fit_front(front, plan.final, made_by)
    fit_classifier(classifier, front, pilots, LabelledRows(X, Y), plan.held_out, made_by)
    return make_pipeline(*with_rescaling(front, made_by), classifier)


def plan_hold_out(classifier: Any, X: Any, Y: Any) -> HoldOut:
    """A selector can do without a few of many rows. Of few rows, it needs all for rare labels."""
    if not isinstance(classifier, LinearClassifier):
        return HoldOut(LabelledRows(X, Y))
    chunks, _ = aligned(open_features(X).chunks, open_rows(Y).chunks)
    held_out = classifier._choose_held_out(chunks, draw_seed(classifier.random_state))
    if not held_out:
        return HoldOut(LabelledRows(X, Y))
    kept = held_out.others()
    others = LabelledRows(_take(X, kept), _take(Y, kept))
    if chunks.bounds[-1] < MANY_ROWS:
        return HoldOut(LabelledRows(X, Y), others, held_out)
    return HoldOut(others, None, held_out)


def with_rescaling(front: Sequence[Any], made_by: TextVectorizer | None) -> list[Any]:
    """The steps before a classifier, with `UnitRows` after a lone selector of tf-idf terms."""
    if not (_is_lone_selector(front) and made_by and made_by.weighting == "tfidf"):
        return [*front]
    n_others = front[0].get_support()[len(made_by.terms_) :].sum()
    return [*front, UnitRows(int(n_others))]


def fit_classifier(
    classifier: Any,
    front: Sequence[Any],
    pilots: Sequence[Any],
    rows: LabelledRows,
    held_out: Subset | None,
    made_by: TextVectorizer | None,
) -> Any:
    """Fit it on all the `rows`, as the fitted steps in `front` of it give them."""
    X = _through(with_rescaling(front, made_by), rows.X)
    if not isinstance(classifier, Classifier):
        return classifier.fit(X, rows.Y)
    pilot_X = _through(with_rescaling(pilots, made_by), rows.X) if pilots else None
    return classifier._fit_in_tagger(X, rows.Y, held_out, pilot_X, is_text=made_by is not None)


def require_memory(classifier: Any, n_features: Any, Y: Any) -> None:
    """Refuse a classifier that cannot fit before the work, as far as its size is known by then."""
    if isinstance(classifier, Classifier):
        known = n_features if _is_count(n_features) else 1
        classifier._require_memory(known, open_rows(Y).width or 1)


def _is_count(n_features: Any) -> bool:
    return isinstance(n_features, Integral)


def _fit_front(front: Sequence[Any], rows: LabelledRows, made_by: TextVectorizer | None) -> None:
    if made_by and _is_lone_selector(front):
        fit_selectors(front, *rows, for_tagger=True)
    else:
        make_pipeline(*front).fit(*rows)


def _is_lone_selector(front: Sequence[Any]) -> bool:
    return len(front) == 1 and isinstance(front[0], Selector)


def _through(steps: Sequence[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return keep_collection(X) if steps else X


def _take(data: Any, rows: Subset) -> Any:
    """A frame stays one, because the steps are to know its columns' names."""
    return (
        take(data, rows)
        if hasattr(data, "columns")
        else keep_collection(rows.take(open_rows(data)))
    )

"""`compare`: methods, feature counts and classifiers, cross-validated."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from dask_mlfs._blocks.estimator import check_option, draw_seed
from dask_mlfs._blocks.inputs import as_indicators, open_rows
from dask_mlfs._blocks.keep import keep_collection
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs.classification import LinearClassifier, make_classifier
from dask_mlfs.evaluation._arguments import column_names, require_labels_once
from dask_mlfs.evaluation._baselines import ALL, BASELINES, Baseline
from dask_mlfs.evaluation._comparison import Comparison, tabulate
from dask_mlfs.evaluation._folds import Fold, folds_of
from dask_mlfs.evaluation._trial import require_classifier, time_and_score
from dask_mlfs.io import Dataset
from dask_mlfs.selection import Selector, make_selector
from dask_mlfs.selection._together import fit_selectors
from dask_mlfs.tagging import make_vectorizer
from dask_mlfs.tagging._defaults import takes_overlapping_terms, with_counts_weighted
from dask_mlfs.tagging._derive import vectorizer_of
from dask_mlfs.tagging._fit import (
    HoldOut,
    LabelledRows,
    fit_classifier,
    plan_hold_out,
    require_memory,
    with_rescaling,
)
from dask_mlfs.text import TextVectorizer

Methods = dict[str, Selector | None]
"""By name. None keeps all the features."""


class _Selection(NamedTuple):
    """One method at one count, on one fold. With no selector, it is all the features."""

    method: str
    n_features: int | float | str
    front: Sequence[Selector] = ()
    pilots: Sequence[Selector] = ()
    seconds: float = 0.0


def compare(
    X: Any,
    Y: Any = None,
    methods: Any = ("dmmc", "ig"),
    n_features: Any = "auto",
    classifiers: Any = "linear",
    *,
    cv: int = 5,
    vectorizer: TextVectorizer | Mapping[str, Any] | None = None,
    baselines: Sequence[str] = BASELINES,
    thresholds: str = "tuned",
    feature_names: Sequence[str] | None = None,
    random_state: Any = 0,
) -> Comparison:
    """Cross-validate each method, at each feature count, with each classifier.

    The vocabulary, the selection and the classifier are fitted on each fold's training rows alone,
    as `train` would fit them. With the defaults, the row of "dmmc" measures what `train` gives.

    Parameters
    ----------
    X, Y : array, sparse matrix or frame, in memory or in Dask
        X may be text, one document a row. Or give a `Dataset` alone. Each fold of a prepared
        corpus then gets its own idf.
    methods : name or Selector, a list of them, or a dict of them by the names to show
        Names are those of `make_selector`.
    n_features : int, float or "auto", or a list of them
        Each replaces the selectors' `n_features_to_select`. A count above a fold's number of
        features selects them all, which `n_selected` shows.
    classifiers : name or classifier, a list of them, or a dict of them by the names to show
        Names are those of `make_classifier`. With X in memory, scikit-learn's will do too.
    cv : int
        The number of stratified folds.
    vectorizer : TextVectorizer or dict, optional
        For text. By default each method gets that of `make_vectorizer`, to which a dict is passed.
    baselines : list of {"all", "random", "frequent"}
    thresholds : {"tuned", "plain"}
        For classifiers given by name.
    feature_names : list of str, optional
        For numeric X. By default a frame's columns, or x0, x1, ...
    random_state : int, RandomState or None
        Seeds the folds, and each estimator that has no seed of its own.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.datasets.make_text(300)
    >>> found = mlfs.compare(data.X, data.Y, "chi2", [20, 50], "nb", cv=2)
    >>> found.summary()["method"].tolist()
    ['chi2', 'chi2', 'random', 'random', 'frequent', 'frequent', 'all']
    """
    require_labels_once(X, Y)
    seed = int(random_state) if isinstance(random_state, Integral) else draw_seed(random_state)
    counts, baselines = (
        list({repr(count): count for count in _listed(n_features)}.values()),
        _listed(baselines),
    )
    if len(set(counts)) < len(counts):
        raise ValueError("n_features has two equal numbers, as 1 (one feature) and 1.0 (all) are.")
    selectors = _selectors(methods, baselines, seed)
    models = _named(classifiers, lambda name: make_classifier(name, thresholds), seed)
    if not (counts and models and (selectors or baselines)):
        raise ValueError("There is nothing to compare. Give a method, a count and a classifier.")
    made_by = None
    if isinstance(data := X, Dataset):
        for model in models.values():
            data = with_counts_weighted(data, [model])
        X, Y, feature_names, made_by = data.X, data.Y, data.feature_names, vectorizer_of(data)
    Y = as_indicators(Y)
    for model in models.values():
        require_classifier(model, X)
        for count in counts:
            require_memory(model, count, Y)
    is_text = bool(vectorizer) or open_rows(X).width is None
    columns = np.empty(0) if is_text else column_names(X, feature_names, "x")
    methods = selectors | dict.fromkeys({ALL} & set(baselines))
    if is_text and not isinstance(vectorizer, TextVectorizer):
        X = keep_collection(X)  # Choosing a vectorizer reads it too.

    trials, chosen, candidates = [], [], defaultdict[str, set[str]](set)
    for own_vectorizer, own in (
        _by_vectorizer(X, methods, vectorizer) if is_text else [(made_by, methods)]
    ):
        for number, fold in enumerate(folds_of(X, Y, cv, seed, own_vectorizer)):
            names = fold.vectorizer.get_feature_names_out() if fold.vectorizer else columns
            for method in own:
                candidates[method].update(names)
            found, best = _try_all(own, counts, models, fold, number, names)
            trials += found
            chosen += best
    trials.sort(key=lambda trial: (trial["fold"], list(methods).index(trial["method"])))
    return tabulate(trials, chosen, {method: len(own) for method, own in candidates.items()})


def _by_vectorizer(
    X: Any, methods: Methods, given: Any
) -> list[tuple[TextVectorizer | None, Methods]]:
    """Each method gets the terms that `train` would give it. Baselines get the first method's."""
    if isinstance(given, TextVectorizer):
        return [(given, methods)]
    if not isinstance(given, Mapping | None):
        raise ValueError(f"vectorizer must be a TextVectorizer, not {type(given).__name__}.")
    groups: dict[bool, Methods] = defaultdict(dict)
    for name, selector in methods.items():
        is_baseline = isinstance(selector, Baseline | None) and groups
        groups[next(iter(groups)) if is_baseline else takes_overlapping_terms(selector)][name] = (
            selector
        )
    return [
        (make_vectorizer(X, next(iter(own.values())), **given or {}), own)
        for own in groups.values()
    ]


def _try_all(
    methods: Methods,
    counts: list[Any],
    models: dict[str, Any],
    fold: Fold,
    number: int,
    names: Array,
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """One fold's trials, and its chosen features."""
    trials, chosen = [], []
    selectors = {name: selector for name, selector in methods.items() if selector}
    for position, group in enumerate(_by_selection_rows(models)):
        plan = plan_hold_out(next(iter(group.values())), fold.X_train, fold.Y_train)
        everything = [_Selection(ALL, ALL)] * (ALL in methods and not methods[ALL])
        for selection in _select(selectors, counts, plan, bool(fold.vectorizer)) + everything:
            key = {"method": selection.method, "n_features": selection.n_features}
            best = () if position else _best(selection.front, names)
            chosen += [key | {"fold": number} | each for each in best]
            for name, model in group.items():
                found = _try(clone(model), selection, plan, fold)
                trials.append(key | {"classifier": name, "fold": number} | found)
    return trials, chosen


def _by_selection_rows(models: dict[str, Any]) -> list[dict[str, Any]]:
    """Classifiers share their selections, unless they hold out different rows from them."""
    groups: dict[Any, dict[str, Any]] = defaultdict(dict)
    for name, model in models.items():
        holds_out = isinstance(model, LinearClassifier)
        groups[(model.random_state, bool(model.precision)) if holds_out else None][name] = model
    return list(groups.values())


def _try(classifier: Any, selection: _Selection, plan: HoldOut, fold: Fold) -> dict[str, Any]:
    """A classifier's measures and times on the selected features."""

    def fit() -> Pipeline:
        rows, made_by = LabelledRows(fold.X_train, fold.Y_train), fold.vectorizer
        fit_classifier(classifier, selection.front, selection.pilots, rows, plan.held_out, made_by)
        return make_pipeline(*with_rescaling(selection.front, made_by), classifier)

    measures, times = time_and_score(fit, fold)
    n_selected = selection.front[0].n_features_ if selection.front else fold.X_train.shape[1]
    spent = {"select_seconds": selection.seconds} | times
    return {"n_selected": n_selected} | measures.summary() | spent


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | range | np.ndarray) else [given]


def _named(given: Any, make: Callable[[str], Any], seed: int) -> dict[str, Any]:
    """Seeded copies of the estimators, by the names to show."""
    if not isinstance(given, Mapping):
        given = {" ".join(str(each).split()): each for each in _listed(given)}
    made = {name: make(e) if isinstance(e, str) else clone(e) for name, e in given.items()}
    for estimator in made.values():
        if getattr(estimator, "random_state", seed) is None:
            estimator.set_params(random_state=seed)
    return made


def _selectors(methods: Any, baselines: Sequence[str], seed: int) -> dict[str, Selector]:
    selectors = _named(methods, make_selector, seed)
    for name, selector in selectors.items():
        if not isinstance(selector, Selector):
            raise ValueError(f"{name} is no dask-mlfs selector. FilterSelector takes any scorer.")
    for name in baselines:
        check_option(name, "Each baseline", BASELINES)
        if name in selectors:
            raise ValueError(f"{name!r} is the name of a baseline. Give the method another.")
    return selectors | {
        name: Baseline(name, random_state=seed) for name in baselines if name != ALL
    }


def _select(
    methods: dict[str, Selector], counts: list[Any], plan: HoldOut, is_text: bool
) -> list[_Selection]:
    width = plan.final.X.shape[1]
    selectors = {
        (method, count): clone(selector).set_params(
            n_features_to_select=min(count, width) if isinstance(count, int | np.integer) else count
        )
        for method, selector in methods.items()
        for count in counts
    }
    finals = list(selectors.values())
    pilots = list(map(clone, finals)) if plan.pilot else []
    seconds = np.array(fit_selectors(finals, *plan.final, for_tagger=is_text))
    if plan.pilot:
        seconds += fit_selectors(pilots, *plan.pilot, for_tagger=is_text)
    return [
        _Selection(*key, [finals[at]], pilots[at : at + 1], float(seconds[at]))
        for at, key in enumerate(selectors)
    ]


def _best(front: Sequence[Selector], names: Array) -> Iterator[dict[str, Any]]:
    for selector in front:
        for rank, column in enumerate(selector.ranking_.argsort()[: selector.n_features_], 1):
            yield {"rank": rank, "name": names[column], "score": selector.scores_[column]}

"""`compare`: methods, feature counts and classifiers, cross-validated."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from dask_mlfs._blocks.estimator import check_option, draw_seed
from dask_mlfs._blocks.inputs import open_rows
from dask_mlfs._core.csr import Array
from dask_mlfs.classification import make_classifier
from dask_mlfs.evaluation._baselines import ALL, BASELINES, Baseline
from dask_mlfs.evaluation._comparison import Comparison, tabulate
from dask_mlfs.evaluation._folds import Fold, column_names, folds_of, kept
from dask_mlfs.evaluation._trial import fit_and_score, require_classifier
from dask_mlfs.selection import Selector, fit_together, make_selector
from dask_mlfs.text import TextVectorizer


class _Selection(NamedTuple):
    """One method at one count, on one fold. With no selector, it is all the features."""

    method: str
    n_features: int | float | str
    selector: Selector | None = None
    seconds: float = 0.0


def compare(
    X: Any,
    Y: Any,
    methods: Any = ("dmmc", "ig"),
    n_features: Any = 100,
    classifiers: Any = "svm",
    *,
    cv: int = 5,
    vectorizer: TextVectorizer | None = None,
    baselines: Sequence[str] = BASELINES,
    thresholds: str = "plain",
    feature_names: Sequence[str] | None = None,
    random_state: Any = 0,
) -> Comparison:
    """Cross-validate each method, at each feature count, with each classifier.

    The vocabulary, the selection and the classifier are fitted on each fold's training rows alone.

    Parameters
    ----------
    X, Y : array, sparse matrix or frame, in memory or in Dask
        X may be text, one document a row.
    methods : name or Selector, a list of them, or a dict of them by the names to show
        Names are those of `make_selector`.
    n_features : int, float or "auto", or a list of them
        Each replaces the selectors' `n_features_to_select`. A count above a fold's number of
        features selects them all, which `n_selected` shows.
    classifiers : name or classifier, a list of them, or a dict of them by the names to show
        Names are those of `make_classifier`. With X in memory, scikit-learn's will do too.
    cv : int
        The number of stratified folds.
    vectorizer : TextVectorizer, optional
        For text. By default a plain one.
    baselines : list of {"all", "random", "frequent"}
    thresholds : {"plain", "tuned"}
        For classifiers given by name. Tuning takes up to five more fits in each fold.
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
    for model in models.values():
        require_classifier(model, X)
    vectorizer = _vectorizer_for(X, vectorizer)
    columns = np.empty(0) if vectorizer else column_names(X, feature_names, "x")

    trials, chosen, candidates = [], [], set[str]()
    for number, fold in enumerate(folds_of(X, Y, cv, seed, vectorizer)):
        names = columns if fold.terms is None else fold.terms
        candidates.update(names)
        selections = _select(selectors, counts, fold) + [_Selection(ALL, ALL)] * (ALL in baselines)
        for method, count, selector, seconds in selections:
            key = {"method": method, "n_features": count}
            chosen += [key | {"fold": number} | each for each in _best(selector, names)]
            reduced = _reduce(fold, selector)
            for name, model in models.items():
                setting = {"classifier": name, "fold": number}
                size = {"n_selected": reduced.X_train.shape[1]}
                measures, times = fit_and_score(model, reduced)
                spent = {"select_seconds": seconds} | times
                trials.append(key | setting | size | measures.summary() | spent)
    return tabulate(trials, chosen, len(candidates))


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


def _vectorizer_for(X: Any, vectorizer: Any) -> TextVectorizer | None:
    if not isinstance(vectorizer, TextVectorizer | None):
        raise ValueError(f"vectorizer must be a TextVectorizer, not {type(vectorizer).__name__}.")
    return vectorizer or (TextVectorizer() if open_rows(X).width is None else None)


def _select(methods: dict[str, Selector], counts: list[Any], fold: Fold) -> list[_Selection]:
    width = fold.X_train.shape[1]
    selectors = {
        (method, count): clone(selector).set_params(
            n_features_to_select=min(count, width) if isinstance(count, int | np.integer) else count
        )
        for method, selector in methods.items()
        for count in counts
    }
    seconds = fit_together(list(selectors.values()), fold.X_train, fold.Y_train)
    timed = zip(selectors.items(), seconds, strict=True)
    return [_Selection(*key, selector, spent) for (key, selector), spent in timed]


def _reduce(fold: Fold, selector: Selector | None) -> Fold:
    if selector is None:
        return fold
    X_train, X_test = (kept(selector.transform(X)) for X in (fold.X_train, fold.X_test))
    return fold._replace(X_train=X_train, X_test=X_test)


def _best(selector: Selector | None, names: Array) -> Iterator[dict[str, Any]]:
    if selector is not None:
        for rank, column in enumerate(selector.ranking_.argsort()[: selector.n_features_], 1):
            yield {"rank": rank, "name": names[column], "score": selector.scores_[column]}

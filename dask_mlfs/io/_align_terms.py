"""Terms that were made apart from a model, weighted as its own vectorizer would weigh them.

A *state* is that of `TextVectorizer.state`.
"""

import reprlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Matrix, to_csr
from dask_mlfs._core.text.other_columns import OtherFeatures, change_terms
from dask_mlfs._core.text.vocabulary import Weighting
from dask_mlfs.io._errors import ReadError

State = dict[str, Any]

_ADVICE = "give the raw text, or prepare it that way"


def require_same_terms(state: State, wanted_state: State, absent: list[str], source: str) -> None:
    """Refuse a prepared corpus whose documents may hold terms of the model that it lacks."""
    own, wanted = state["parameters"], wanted_state["parameters"]
    names = ["analyzer", "token_pattern", "lowercase", "stop_words"]
    names += ["pieces"] * wanted.get("pieces", False)
    names += ["min_word_length"] * bool(own["min_word_length"] and wanted["min_word_length"])
    differing = [name for name in names if own.get(name) != wanted.get(name)]
    (low, high), (least, most) = own["ngram_range"], wanted["ngram_range"]
    differing += ["ngram_range"] * (low > least or high < most)
    if differing:
        needed = ", ".join(f"{name}={reprlib.repr(wanted.get(name))}" for name in differing)
        cause = f"it was prepared with other terms than the model's, which has {needed}"
        raise ReadError(source, None, f"{cause}; {_ADVICE}")
    keeps_all = repr(own["min_df"]) in ("0", "0.0", "1") and repr(own["max_df"]) == "1.0"
    if absent and (own["max_features"] or not keeps_all):
        cause = f"some terms were left out of it, and it lacks the model's {reprlib.repr(absent)}"
        advice = "give the raw text, or prepare it with no --min-df, --max-df or --max-features"
        raise ReadError(source, None, f"{cause}; {advice}")


def plan_weighting(
    state: State | None, wanted_state: State, targets: np.ndarray, source: str
) -> Callable[[Matrix], Matrix]:
    """For chunks in which the source's column j is at `targets[j]`, unless that is below 0."""
    own, wanted = map(OtherFeatures.from_state, (state, wanted_state))
    if state and not set(zip(*wanted, strict=True)) <= set(zip(*own, strict=True)):
        cause = "its columns beside the text are not the model's, or were scaled on other rows"
        raise ReadError(source, None, f"{cause}; give the table that it was prepared from")
    n_terms = len(targets) - len(own.names)
    weigh = _plan_terms(state, wanted_state, targets[:n_terms], source)
    return partial(change_terms, weigh, len(wanted.names)) if len(wanted.names) else weigh


def _plan_terms(
    state: State | None, wanted_state: State, targets: np.ndarray, source: str
) -> Callable[[Matrix], Matrix]:
    wanted = wanted_state["parameters"]
    kind, sublinear = wanted["weighting"], wanted["sublinear_tf"]
    if state is None:
        return partial(_require_weighted, kind, source)
    own = state["parameters"]
    idf = np.array(wanted_state["idf"]) if kind == "tfidf" else None
    if own["weighting"] == "count" or kind == "binary":
        return partial(_weigh, Weighting(kind, sublinear, idf))
    if own["weighting"] == kind and own["sublinear_tf"] == sublinear and idf is not None:
        idf[targets[targets >= 0]] /= np.array(state["idf"])[targets >= 0]
        return partial(_weigh, Weighting(kind, False, idf))
    needed = f"weighting={kind!r}, sublinear_tf={sublinear}"
    cause = f"it was prepared with other terms than the model's, which has {needed}"
    raise ReadError(source, None, f"{cause}; {_ADVICE}")


def heeded_stop_words(parameters: dict[str, Any]) -> Any:
    """Those of a vectorizer in a file of format 1 that took effect when its terms were made."""
    words = parameters["stop_words"]
    if parameters["analyzer"] != "word":
        return None
    if not parameters["lowercase"] or isinstance(words, str | None):
        return words
    heeded = [word for word in words if word == word.lower()]
    return words if len(heeded) == len(words) else heeded


def _weigh(weighting: Weighting, X: Matrix) -> csr_array:
    return weighting.apply(to_csr(X))


def _require_weighted(kind: str, source: str, X: Matrix) -> Matrix:
    """A file of numbers does not say how it was weighted, but its values show it."""
    values = to_csr(X).data
    are_whole = bool((values == values.round()).all())
    if kind == "tfidf":
        fits = ((X**2).sum(axis=1) < 1.001).all()
    else:
        fits = are_whole and (kind == "count" or values.max(initial=0) <= 1)
    if not fits:
        cause = f"its values are not the model's, which has weighting={kind!r}; give the raw text"
        raise ReadError(source, None, cause)
    return X

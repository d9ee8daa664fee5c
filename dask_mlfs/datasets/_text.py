"""Generated documents: rows of a generated count matrix, written out as sentences."""

import random
from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.graph import call
from dask_mlfs.datasets._planting import GeneratedDataset, Planted, plan_rows, zipf
from dask_mlfs.datasets._words import NEUTRAL, TOPICS

_SENTENCE = (
    *("determiner", "adjective", "noun", "verb"),
    *("determiner", "noun", "preposition"),
    *("determiner", "adjective", "noun"),
)
# The weight of each part of speech. Nouns run out last, so few documents trail off in "with the".
_SHARES = {"determiner": 0.34, "adjective": 0.13, "noun": 0.28, "verb": 0.13, "preposition": 0.10}
_TOPIC_WORD_WEIGHT = 2e-4
_MODIFIER_WEIGHT = 2e-5

_PHRASES = [
    (label, phrase.split())
    for label, phrases in enumerate(TOPICS.values())
    for phrase in phrases.split(",")
]
_LABEL_OF = {words[-1]: label for label, words in _PHRASES}
_MODIFIER_OF = {words[1]: words[0] for _, words in _PHRASES if len(words) == 2}
_PART_OF = {word: part for part, words in NEUTRAL.items() for word in words.split()}
# Sorted, as a vectorizer would have it.
_VOCABULARY = tuple(sorted([*_PART_OF, *_LABEL_OF, *_MODIFIER_OF.values()]))


def make_text(
    n_samples: int = 5_000,
    *,
    vectorized: bool = False,
    chunk_rows: int | None = None,
    random_state: int | None = 0,
) -> GeneratedDataset:
    """Generate English-like documents, each tagged with some of twelve everyday topics, lazily.

    Each topic has eight relevant words, such as "garlic" and "oil" for cooking, and a redundant
    word that nearly always accompanies one of them, such as "olive".

    Parameters
    ----------
    n_samples : int
        The number of documents.
    vectorized : bool
        Give the word counts of the same documents, with the words as `feature_names`.
    chunk_rows : int, optional
        Documents in a chunk, which has no effect on the data.
    random_state : int or None
        The seed. None draws a fresh one.

    Returns
    -------
    GeneratedDataset
        X is a 1-D Dask array of str, and the planted terms are words. With `vectorized`, X is as
        in `make_matrix`, and they are column indices.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.datasets.make_text(1_000)
    >>> data.X.shape, data.label_names[0]
    ((1000,), 'cooking')
    >>> data.relevant[data.relevant_labels == 0][:4].tolist()
    ['oil', 'recipe', 'oven', 'garlic']
    """
    words = Planted(
        relevant=np.array(list(_LABEL_OF)),
        relevant_labels=np.array(list(_LABEL_OF.values())),
        redundant=np.array(list(_MODIFIER_OF.values())),
        redundant_sources=np.array(list(_MODIFIER_OF)),
    )
    columns = words._replace(
        relevant=np.searchsorted(_VOCABULARY, words.relevant),
        redundant=np.searchsorted(_VOCABULARY, words.redundant),
        redundant_sources=np.searchsorted(_VOCABULARY, words.redundant_sources),
    )
    planned = plan_rows(
        _background(),
        columns,
        n_samples=n_samples,
        n_labels=len(TOPICS),
        terms_per_row=45,
        cardinality=2.2,
        chunk_rows=chunk_rows,
        rng=np.random.default_rng(random_state),
    )
    Y = planned.label_matrix()
    if vectorized:
        return GeneratedDataset(
            planned.count_matrix(), Y, list(_VOCABULARY), list(TOPICS), *columns
        )
    chunks = [
        call(_write_documents, *chunk) for chunk in zip(planned.counts, planned.rows, strict=True)
    ]
    documents = to_array(chunks, planned.lengths, np.empty(0, object), None)
    return GeneratedDataset(documents, Y, [], list(TOPICS), *words)


def _background() -> np.ndarray:
    """How often each word of the vocabulary comes up, whatever the topic."""
    weights = dict.fromkeys(_LABEL_OF, _TOPIC_WORD_WEIGHT)
    weights |= dict.fromkeys(_MODIFIER_OF.values(), _MODIFIER_WEIGHT)
    for part, share in _SHARES.items():
        words = NEUTRAL[part].split()
        weights.update(zip(words, share * zipf(len(words)), strict=True))
    return np.array([weights[word] for word in _VOCABULARY])


def _write_documents(counts: csr_array, rows: range) -> np.ndarray:
    documents = np.empty(len(rows), object)
    words = [_VOCABULARY[column] for column in counts.indices.tolist()]
    uses = counts.data.astype(int).tolist()
    for index, (start, stop) in enumerate(pairwise(counts.indptr.tolist())):
        bag = dict(zip(words[start:stop], uses[start:stop], strict=True))
        documents[index] = _write_document(bag, random.Random(rows[index]))
    return documents


def _write_document(bag: dict[str, int], rng: random.Random) -> str:
    """Deal every word in the bag to a slot for its part of speech, in as few sentences as fit."""
    for noun, modifier in _MODIFIER_OF.items():
        if noun in bag and (pairs := min(bag[noun], bag.get(modifier, 0))):
            bag[noun] -= pairs
            bag[modifier] -= pairs
            bag[f"{modifier} {noun}"] = pairs
    piles: dict[str, list[str]] = defaultdict(list)
    for word, uses in bag.items():
        if uses:
            piles[_PART_OF.get(word, "noun")] += [word] * uses
    for pile in piles.values():
        rng.shuffle(pile)
    sentences = []
    while any(piles.values()):
        words = [piles[part].pop() for part in _SENTENCE if piles[part]]
        sentences.append(" ".join(words).capitalize() + ".")
    return " ".join(sentences)

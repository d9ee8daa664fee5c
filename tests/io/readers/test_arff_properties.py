"""Random tables, written by liac-arff, are read back exactly; damaged, they fail cleanly."""

import arff
import fsspec
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

NUMBERS = st.one_of(
    st.just(0.0), st.floats(allow_nan=False, allow_infinity=False), st.integers(-9, 9)
)
WORDS = ["plain", "two words", "it's", 'say "hi"', "50%", "a,b", "back\\slash", "\u4e2d\u6587"]
ROWS = st.tuples(NUMBERS, st.sampled_from(WORDS), NUMBERS, st.sampled_from("01"))
ATTRIBUTES = [("a", "NUMERIC"), ("word", WORDS), ("b", "REAL"), ("y", ["0", "1"])]
URL = "memory://properties/table.arff"


def dumps(rows, sparse):
    if sparse:
        omitted = (0, WORDS[0], 0, "0")
        rows = [{at: cell for at, cell in enumerate(row) if cell != omitted[at]} for row in rows]
    return arff.dumps({"relation": "r", "attributes": ATTRIBUTES, "data": rows}).encode()


def store(content):
    fsspec.filesystem("memory").pipe(URL, content)
    return URL


@settings(max_examples=100)
@given(st.lists(ROWS, min_size=1), st.booleans(), st.integers(1, 300))
def test_round_trip(load, rows, sparse, block_size):
    url = store(dumps(rows, sparse))
    features, labels = load(url, labels=-1, block_size=block_size)
    assert features == [[a, *(word == other for other in WORDS), b] for a, word, b, _ in rows]
    assert labels == [[int(y)] for *_, y in rows]


@settings(max_examples=400)
@given(st.lists(ROWS, min_size=1), st.booleans(), st.data())
def test_damage_gives_a_read_error_or_sound_arrays(rows, sparse, choices):
    content = dumps(rows, sparse)
    start = len(content) - choices.draw(st.integers(0, len(content)))
    stop = start + choices.draw(st.sampled_from([0, 1, 5, len(content)]))
    noise = choices.draw(st.lists(st.sampled_from(b"{}',\"\\% \n\r?-e.9\x00\xff"), max_size=3))
    damaged = content[:start] + bytes(noise) + content[stop:]
    outcome = attempt(store(damaged))
    if isinstance(outcome, ReadError):
        assert outcome.file == URL
        assert outcome.line is None or 1 <= outcome.line <= damaged.count(b"\n") + 1
    else:
        X, Y = outcome
        assert X.shape[0] == Y.shape[0]
        assert np.isfinite(X if isinstance(X, np.ndarray) else X.data).all()
        assert set(Y.data) <= {1}


def attempt(url):
    try:
        data = mlfs.read(url, labels=-1)
        return data.X.compute(), data.Y.compute()
    except ReadError as error:
        return error

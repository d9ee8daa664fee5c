import fsspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

URL = "memory://fasttext/lines.ft"
WORD = st.text(st.characters(exclude_categories=["Cc", "Cf", "Cs", "Zs"]), min_size=1, max_size=4)
ROWS = st.lists(st.lists(st.tuples(WORD, st.booleans()), min_size=1, max_size=5), min_size=1)


def rows_of(source, **options):
    data = mlfs.read(source, **options)
    names = np.array(data.label_names, object)
    labels = [set(names[row == 1]) for row in data.Y.compute().toarray()]
    return list(zip(data.X.compute(), labels, strict=True))


def store(content):
    fsspec.filesystem("memory").pipe(URL, content)
    return URL


def dumps(rows):
    lines = (" ".join("__label__" * is_label + word for word, is_label in row) for row in rows)
    return "\n".join(lines).encode() + b"\n__label__last\n"


def test_labels_may_be_anywhere_or_absent(write):
    content = "\ufeff__label__NA a\t__label__007 b __label__NA\r\n\r\nno__label__x\n__label__NA"
    assert rows_of(write(content, "lines.txt")) == [
        ("a b", {"NA", "007"}),
        ("no__label__x", set()),
        ("", {"NA"}),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"__label__a x\n\n__label__", "line 3: no name follows"),
        (b"__label__a x\ncaf\xe9\n", "line 2: the text is not UTF-8"),
        (b"__label__a x\r__label__b y\r", "line 1: lines end in CR alone"),
    ],
)
def test_a_fault_has_its_line_and_cause(content, message):
    with pytest.raises(ReadError, match=message):
        mlfs.read(store(content))


@given(ROWS, st.integers(1, 200))
def test_round_trip(rows, block_size):
    expected = [
        (" ".join(w for w, is_label in row if not is_label), {w for w, is_label in row if is_label})
        for row in rows
    ]
    assert rows_of(store(dumps(rows)), block_size=block_size)[:-1] == expected


@given(ROWS, st.binary(max_size=2), st.data())
def test_a_cut_spoils_no_earlier_line(rows, noise, choices):
    content = dumps(rows)
    damaged = content[: choices.draw(st.integers(0, len(content)))]
    whole_lines = damaged.count(b"\n")
    try:
        sound_lines = len(mlfs.read(store(damaged + noise)).X)
    except ReadError as error:
        sound_lines = error.line - 1
    assert sound_lines >= whole_lines

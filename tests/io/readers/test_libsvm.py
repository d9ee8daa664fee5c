import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

VALUES = arrays(float, (5, 4), elements=st.just(0.0) | st.floats(-1e300, 1e300))
LABELS = arrays(np.int8, (5, 3), elements=st.integers(0, 1))


@pytest.fixture(scope="module")
def svm(tmp_path_factory):
    def svm(content, name="rows.svm"):
        path = tmp_path_factory.mktemp("libsvm") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return svm


def dumps(X, Y, **options):
    stream = io.BytesIO()
    dump_svmlight_file(X, Y, stream, multilabel=True, **options)
    return stream.getvalue()


def space(features, labels):
    return mlfs.Dataset(None, None, features.split(), labels.split())


@pytest.mark.parametrize(
    ("content", "X", "Y"),
    [
        ("0,1 2:5\n1 1:.5", [[0, 5], [0.5, 0]], [[1, 1], [0, 1]]),
        ("1 1:1\n2 0:2\n", [[0, 1], [2, 0]], [[1, 0], [0, 1]]),
        (" 1:1\n1:2\n1\n \n\n", [[1], [2], [0], [0]], [[0], [0], [1], [0]]),
        ("+1 1:1\n-1 1:2\n1.0 1:3\n", [[1], [2], [3]], [[1], [0], [1]]),
        ("# a\n2, 1,2 qid:7 2:1\t1:3 # b:c\n", [[3, 1]], [[1, 1]]),
        ("\ufeff1 1:1\r\n1 1:2\r\n", [[1], [2]], [[1], [1]]),
        ("1 3 3\n1 1:4\n", [[0, 4, 0]], [[0, 1, 0]]),
        ("#num_feature=2 num_label=2\n2 2:4\n", [[0, 4]], [[0, 1]]),
        ("# Column indices are zero-based\n1 1:4\n", [[0, 4]], [[1]]),
    ],
)
@pytest.mark.parametrize("block_size", [1, None])
def test_rows_are_read_whatever_the_name_and_blocks(svm, load, content, X, Y, block_size):
    assert load(svm(content, "rows.txt"), block_size=block_size) == (X, Y)


def test_numbering_is_settled_across_files(svm, load):
    assert load([svm("1 1:1\n"), svm("0 0:2\n")]) == ([[0, 1], [2, 0]], [[0, 1], [1, 0]])


@pytest.mark.parametrize(
    ("like", "options", "X", "Y"),
    [
        (space("0 1 2", "0 1 2"), {}, [0, 7, 0], [0, 1, 0]),
        (space("1 2 3", "1 2 3"), {}, [7, 0, 0], [1, 0, 0]),
        (space("0 1 2", "0 1 2"), {"zero_based": False}, [7, 0, 0], [0, 1, 0]),
        (space("a b 1", "x y z"), {"zero_based": True}, [0, 7, 0], [0, 1, 0]),
    ],
)
def test_a_file_that_lacks_the_first_and_last_columns_is_not_shifted(
    svm, load, like, options, X, Y
):
    assert load(svm("1 1:7\n"), like=like, **options) == ([X], [Y])


def test_numbers_are_not_matched_to_words_by_a_guess(svm):
    with pytest.raises(ReadError, match="pass zero_based="):
        mlfs.read(svm("1 1:7\n"), like=space("a b c", "x y"))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("1 1:1\n1 2:", 2, "'2:' is not a number"),
        ("1 1:1\n1 1:1 2", 2, "expected index:value, but found '2'"),
        ("1 1:1\n1,", 2, "expected label numbers"),
        ("# a\n0.5 1:1\n", 2, "expected label numbers"),
        ("1 1:0,5\n", 1, "is not a number"),
        ("1 1:nan\n", 1, "is not a number"),
        ("1 1:1\n\n1 1:1e999\n", 3, "too large"),
        ("1 1:1\n1 1:1 2:1 1:3\n", 2, "index 1 is given twice"),
        ("1 99999999999999999999:1\n", 1, "limit of 16,777,216"),
        ("99999999999 1:1\n", 1, "limit of 4,194,304"),
        ("1 99999999999 2\n", 1, "claims 99,999,999,999 features"),
        ("#num_feature=1 num_label=99999999\n", 1, "claims 99,999,999 labels"),
        ("3 2 2\n0 0:1\n", 1, "3 rows, but 1 follow"),
        ("1 2 2\n0 3:1\n", 2, "limit of 2"),
        ("1 2 2\n0 0:1 2:1\n", 1, "2 features, but they run from 0 to 2"),
        ("1 1:1\r1 1:2\r", 1, "CR alone"),
        ("", None, "no features"),
    ],
)
def test_a_fault_has_its_line_and_cause(svm, content, line, cause):
    with pytest.raises(ReadError, match=cause) as raised:
        mlfs.read(svm(content), block_size=4)
    assert raised.value.line == line


@given(VALUES, LABELS, st.booleans(), st.integers(20, 200))
def test_what_scikit_learn_writes_is_read_back(svm, load, X, Y, zero_based, block_size):
    content = b"5 4 3\n" + dumps(X, Y, zero_based=zero_based, comment="states the base")
    rounded = [[float(f"{value:.16g}") for value in row] for row in X]
    assert load(svm(content), block_size=block_size) == (rounded, Y.tolist())


@settings(max_examples=150)
@given(VALUES, LABELS, st.sampled_from([b"", b"5 4 3\n"]), st.data())
def test_damage_gives_a_read_error_or_sound_arrays(svm, X, Y, header, choices):
    content = header + dumps(X, Y)
    start = choices.draw(st.integers(0, len(content)))
    stop = start + choices.draw(st.sampled_from([0, 1, 5, len(content)]))
    noise = choices.draw(st.lists(st.sampled_from(b":,# \n\r-e.9\x00\xff"), max_size=3))
    damaged = content[:start] + bytes(noise) + content[stop:]
    try:
        data = mlfs.read(svm(damaged))
    except ReadError as error:
        line = error.line
    else:
        line, X = None, data.X.compute()
        X.check_format()
        assert np.isfinite(X.data).all()
    assert line is None or 1 <= line <= damaged.count(b"\n") + 1


def test_yeast_is_as_scikit_learn_reads_it(real_data):
    path = real_data / "formats/yeast_test.txt.gz"
    X, labels = load_svmlight_file(path, multilabel=True)
    data = mlfs.read(path, block_size="100 kB")
    assert np.array_equal(data.X.compute().toarray(), X.toarray())
    assert [tuple(np.flatnonzero(row)) for row in data.Y.compute().toarray()] == labels

import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

X = np.array([[1.5, 0, 0, 0], [0, 2, 0, 0], [0, 0, 0, 3]])
Y = np.array([[1, 0], [1, 1], [0, 0]])


@pytest.fixture
def mat(tmp_path):
    def mat(**variables):
        savemat(tmp_path / "data.mat", variables)
        return tmp_path / "data.mat"

    return mat


@pytest.mark.parametrize(
    "variables",
    [
        {"data": X, "target": 2 * Y.T - 1},
        {"features": X, "labels": Y.astype(bool)},
        {"X": X.T, "Y": Y.T},
        {"train_data": X, "train_target": Y.T, "test_data": X[:1], "test_target": Y[:1].T},
        {"data": {"X": csc_array(X), "Y": csc_array(Y), "name": "a struct"}},
    ],
)
def test_the_usual_layouts(mat, load, variables):
    assert load(mat(**variables), block_size=16) == (X.tolist(), Y.tolist())


def test_the_test_part_is_read_on_request(mat, load):
    path = mat(X_train=X, Y_train=Y, X_test=X[:1], Y_test=Y[:1])
    assert load(path, split="test") == (X[:1].tolist(), Y[:1].tolist())


def test_a_square_target_has_a_row_for_each_label(mat, load):
    assert load(mat(data=X[:2], target=Y[:2].T))[1] == Y[:2].tolist()


def test_nan_is_missing(mat, load):
    assert load(mat(X=[[np.nan, 1]], Y=[[1]]), missing=7) == ([[7, 1]], [[1]])


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"A": X, "B": Y}, "its matrices are: A, B"),
        ({"X": X, "Y": Y[:2]}, "share no number of samples"),
        ({"X": X, "Y": Y * [1, 3]}, "row 2: a label is 3"),
        ({"X": X, "Y": Y * [1, -1]}, "row 1: a label is 0 among -1"),
        ({"X": np.where(X == 3, np.inf, X), "Y": Y}, "row 3: a feature is infinite"),
    ],
)
def test_a_fault_has_its_cause(mat, load, variables, cause):
    with pytest.raises(ReadError, match=cause):
        load(mat(**variables))


@pytest.mark.parametrize("size", [0, 150, -1])
def test_a_file_cut_short_is_refused(mat, write, size):
    content = mat(X=csc_array(X), Y=Y).read_bytes()
    with pytest.raises(ReadError, match="cut short"):
        mlfs.read(write(content[:size], "cut.mat"))


def test_a_byte_that_crashes_scipy_is_an_error(mat, write):
    content = bytearray(mat(X=X, Y=Y).read_bytes())
    content[176] = 200  # The type of X's values.
    with pytest.raises(ReadError, match="damaged"):
        mlfs.read(write(content, "damaged.mat"))


def test_version_7_3_is_named(write):
    with pytest.raises(ReadError, match=r"v7\.3 .* '-v7'"):
        mlfs.read(write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM", "new.mat"))

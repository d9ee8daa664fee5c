"""What the rows of a well-formed file mean."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import dask_mlfs as mlfs


def arff(*features, rows, label="{0,1}"):
    declarations = [f"@attribute {attribute}" for attribute in (f"y {label}", *features)]
    return "\n".join(["@relation 'r: -C 1'", *declarations, "@data", rows])


def test_dense_files_give_numpy_chunks(write):
    data = mlfs.read(write(arff("a real", "b integer", rows="1,0.5,0\n0,-2,3")))
    X, Y = data.X.compute(), data.Y.compute()
    assert (data.X.shape, data.Y.shape) == ((2, 2), (2, 1))
    assert (type(X), X.dtype, X.tolist()) == (np.ndarray, np.float64, [[0.5, 0], [-2, 3]])
    assert (type(Y), Y.dtype, Y.toarray().tolist()) == (csr_array, np.int8, [[1], [0]])
    assert repr(data) == "<Dataset: 2 rows, 2 features, 1 labels>"


def test_sparse_files_give_canonical_csr_chunks(write):
    X = mlfs.read(
        write(arff("a real", "b real", rows="{2 3,1 4}\n{1 0,2 ?}\n{1 1e-999}"))
    ).X.compute()
    assert (type(X), X.dtype, X.indices.dtype) == (csr_array, np.float64, np.int32)
    assert (X.indptr.tolist(), X.indices.tolist(), X.data.tolist()) == (
        [0, 2, 2, 2],
        [0, 1],
        [4, 3],
    )


def test_empty_braces_are_a_row_of_zeros(write, load):
    assert load(write(arff("a real", rows="{ }\n{}\n{0 1}"))) == ([[0], [0], [0]], [[0], [0], [1]])


def test_a_file_without_rows(write, load):
    assert load(write(arff("a real", rows=""))) == ([], [])


@pytest.mark.parametrize("rows", ["{0 0,1 1}\n{1 0}\n{}", "0,1\n1,0\n1,1"])
def test_nominals_are_read_by_value_and_default_to_the_first(write, load, rows):
    path = write(arff("a {1,0}", label="{1,0}", rows=rows))
    assert load(path) == ([[1], [0], [1]], [[0], [1], [1]])


def test_nominal_features_become_indicator_columns(write, load):
    rows = "{1 'dark red',2 yes}\n{1 \"it's, {x}\"}\n{}\n{1 ?,2 ?}\n{1 '?'}"
    path = write(arff(r"c {blue, 'dark red', 'it\'s, {x}', '?'}", "ok {no,yes}", rows=rows))
    names = ["c=blue", "c=dark red", "c=it's, {x}", "c=?", "ok=yes"]
    assert mlfs.read(path).feature_names == names
    assert load(path, missing=9)[0] == [
        [0, 1, 0, 0, 1],
        [0, 0, 1, 0, 0],
        [1, 0, 0, 0, 0],
        [0, 0, 0, 0, 0],
        [0, 0, 0, 1, 0],
    ]


def test_missing_numbers_take_the_fill_value(write, load):
    path = write(arff("a real", "b real", rows="1,?,2"))
    assert load(path)[0] == [[0, 2]]
    np.testing.assert_array_equal(load(path, missing=np.nan)[0], [[np.nan, 2]])


def test_unknown_labels_spoil_only_y(write):
    data = mlfs.read(write(arff("a real", rows="1,5\n?,6")))
    assert data.X.compute().tolist() == [[5], [6]]
    with pytest.raises(mlfs.io.ReadError, match=r"line 6: label 'y' is '\?'"):
        data.Y.compute()


def test_strings_and_dates_are_left_out_with_a_warning(write, load):
    attributes = "id string", 'when date "yyyy-MM-dd HH:mm"', "a real"
    path = write(arff(*attributes, rows="1,'50%, or \\'so\\'','2001-04-03 12:12',7"))
    with pytest.warns(UserWarning, match=r"left out: \['id', 'when'\]"):
        assert load(path) == ([[7]], [[1]])


@pytest.mark.parametrize(
    "row",
    ["1,2,{0.5}", "{0 1,1 2}, {3}", "1,2 % note", " 1 , '2' ", "1\t2", "1,2,", "{ 0  1 , 1 2 , }"],
)
def test_other_ways_to_write_a_row(write, load, row):
    assert load(write(arff("a real", rows=f"% note\n\n{row}\n  \n"))) == ([[2]], [[1]])


def test_a_header_as_windows_saves_it(write):
    header = [
        "\ufeff% made by hand",
        '@RELATION "r: -C -2"',
        "@ATTRIBUTE\t'caf\u00e9 \\'noir\\''\tREAL [0,1] % note",
        "@Attribute 007{ 0.0, 1.0 }",
        "@attribute NA numeric",
        "@DATA",
        "0.5,1.0,0",
    ]
    data = mlfs.read(write("\r\n".join(header)))
    assert (data.feature_names, data.label_names) == (["caf\u00e9 'noir'"], ["007", "NA"])
    assert data.Y.compute().toarray().tolist() == [[1, 0]]

import gzip

import arff
import dask.array as da
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file

import dask_mlfs as mlfs
from dask_mlfs.io._writers import write_arff, write_libsvm

WRITERS = {"arff": write_arff, "svm": write_libsvm}
X = np.array([[0, 0.1, 0], [0, 0, 0], [0, -2e-30, 0], [0, 0, 0]])
Y = np.array([[1, 1, 0], [0, 0, 0], [0, 0, 0], [0, 1, 0]])


def dataset(X, Y, features=None, labels=None, *, rows=2, sparse=True):
    X, Y = (da.from_array(matrix, chunks=(rows, -1)) for matrix in (X, Y))
    return mlfs.Dataset(
        X.map_blocks(csr_array) if sparse else X,
        Y.map_blocks(csr_array),
        features or [f"f{at}" for at in range(X.shape[1])],
        labels or [f"l{at}" for at in range(Y.shape[1])],
    )


@st.composite
def matrices(draw):
    rows, features, labels = (draw(st.integers(1, 6)) for _ in range(3))
    values = st.just(0.0) | st.floats(-1e100, 1e100)
    return draw(arrays(float, (rows, features), elements=values)), draw(
        arrays(bool, (rows, labels))
    )


@pytest.mark.parametrize("suffix", WRITERS)
@given(matrices=matrices(), sparse=st.booleans())
def test_values_and_shapes_survive(tmp_path_factory, load, suffix, matrices, sparse):
    path = tmp_path_factory.mktemp("out") / f"rows.{suffix}"
    WRITERS[suffix](dataset(*matrices, rows=1, sparse=sparse), path)
    like = None
    if suffix == "svm":  # It has no place for a label that no row has.
        assume(matrices[1].any())
        assert not path.read_text().startswith("#")
        assert mlfs.read(path).X.shape == matrices[0].shape
        like = dataset(*matrices)
    assert load(path, like=like) == tuple(matrix.tolist() for matrix in matrices)


@given(
    names=st.lists(st.sampled_from(["a", "a_2", "'\\", "% \n"]) | st.text(max_size=4), min_size=6)
)
def test_arff_keeps_any_names(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("out") / "names.arff"
    write_arff(dataset(X, Y, names[:3], names[3:6]), path)
    data = mlfs.read(path)
    assert data.feature_names + data.label_names == names[:6]


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32"])
def test_any_numeric_type_is_exact(tmp_path, load, suffix, dtype):
    values = np.array([[0.1, 0], [100, 1]]).astype(dtype)
    WRITERS[suffix](dataset(values, Y[:2], sparse=False), tmp_path / f"rows.{suffix}")
    assert load(tmp_path / f"rows.{suffix}")[0] == values.astype(float).tolist()


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz", "zip"])
def test_the_suffix_compresses(tmp_path, load, compression):
    write_arff(dataset(X, Y), tmp_path / f"rows.arff.{compression}")
    assert load(tmp_path / f"rows.arff.{compression}") == (X.tolist(), Y.tolist())


def test_liac_arff_reads_our_arff(tmp_path):
    write_arff(dataset(X, Y, ["it's", "b c", "d"]), tmp_path / "rows.arff.gz")
    theirs = arff.loads(gzip.decompress((tmp_path / "rows.arff.gz").read_bytes()).decode())
    assert theirs["relation"].endswith("-C 3")
    assert np.array(theirs["data"], float).tolist() == np.hstack([Y, X]).tolist()


def test_scikit_learn_reads_our_libsvm_as_workers_format_it(tmp_path, client):
    write_libsvm(dataset(X, Y, rows=1), tmp_path / "rows.svm")
    theirs, labels = load_svmlight_file(tmp_path / "rows.svm", multilabel=True, n_features=3)
    assert theirs.toarray().tolist() == X.tolist()
    assert labels == [(0, 1), (), (), (1,)]


def test_a_fault_in_a_late_chunk_leaves_no_file(tmp_path):
    values = np.vstack([np.ones((39, 1)), [[np.nan]]])
    with pytest.raises(ValueError, match="NaN at row 39"):
        write_libsvm(dataset(values, np.ones((40, 1))), tmp_path / "rows.svm")
    assert not list(tmp_path.iterdir())

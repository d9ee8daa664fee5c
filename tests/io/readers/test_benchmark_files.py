import pytest

import dask_mlfs as mlfs


@pytest.mark.parametrize(
    ("name", "shape", "cardinality"),
    [
        ("yeast_test.txt.gz", (917, 103, 14), 4.252),
        ("Delicious_test_leml.txt", (3185, 500, 983), 19.081),
        ("Bibtex_test.DERIVED.txt.gz", (2515, 1836, 159), 2.418),
        ("bpmll_sample_data.mat", (500, 103, 14), 4.280),
        ("emotions.mat", (355, 72, 6), 1.834),
        ("bibtex_sleec.mat", (4880, 1836, 159), 2.403),
    ],
)
def test_shape_and_cardinality(real_data, name, shape, cardinality):
    data = mlfs.read(real_data / "formats" / name)
    X, Y = data.X.compute(), data.Y.compute()
    assert (*X.shape, Y.shape[1]) == shape
    assert round(Y.sum() / shape[0], 3) == cardinality


def test_cooking(real_data):
    data = mlfs.read(real_data / "text/cooking.stackexchange.txt.gz")
    assert data.Y.compute().shape == (15404, 736)
    assert data.X.compute()[0].startswith("How much does potato starch")

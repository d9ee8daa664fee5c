import arff
import fsspec
import numpy as np
import pytest

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

MULAN = {
    "bibtex/bibtex-{}": (4880, 2515, 1836, 159),
    "enron/enron-{}": (1123, 579, 1001, 53),
    "medical/medical-{}": (333, 645, 1449, 45),
    "emotions/emotions-{}": (391, 202, 72, 6),
    "scene/scene-{}": (1211, 1196, 294, 6),
    "yeast/yeast-{}": (1500, 917, 103, 14),
    "corel5k/Corel5k-{}-sparse": (4500, 500, 499, 374),
    "tmc2007/tmc2007-500-{}": (21519, 7077, 500, 22),
}
SHAPES = {
    **{f"mulan/{name.format('train')}.arff": (n, m, k) for name, (n, _, m, k) in MULAN.items()},
    **{f"mulan/{name.format('test')}.arff": (n, m, k) for name, (_, n, m, k) in MULAN.items()},
    "meka/Reuters-K500.arff": (6000, 500, 103),
    "meka/rcv1sub1.arff.gz": (6000, 47236, 101),
    "meka/yahoo_arts.arff.gz": (7484, 23146, 26),
}


@pytest.mark.parametrize(("name", "shape"), SHAPES.items())
def test_benchmark_shapes(real_data, name, shape):
    data = mlfs.read(real_data / name)
    assert (*data.X.shape, data.Y.shape[1]) == shape


@pytest.mark.parametrize(
    ("name", "shape", "cardinality"),
    [
        ("Music.arff", (592, 71, 6), 1.870),
        ("Enron-negC.arff", (1702, 1001, 53), 3.378),
        ("Enron.arff.bz2", (1702, 1001, 53), 3.378),
        ("birds-test.arff", (323, 259 + 12, 19), 0.969),  # One attribute has 12 values.
        ("hierarchical-test.arff", (800, 81 + 5, 364), 7.130),  # One attribute has 5 values.
    ],
)
def test_other_layouts(real_data, name, shape, cardinality):
    data = mlfs.read(real_data / "formats" / name)
    assert (*data.X.shape, data.Y.shape[1]) == shape
    assert data.Y.compute().sum() / shape[0] == pytest.approx(cardinality, abs=5e-4)


@pytest.mark.parametrize(
    "name",
    [
        "mulan/medical/medical-train.arff",
        "mulan/yeast/yeast-test.arff",
        "formats/Enron.arff.bz2",
        "formats/Music.arff",
    ],
)
def test_every_cell_equals_liac_arff(real_data, load, name):
    with fsspec.open(real_data / name, "rt", compression="infer") as stream:
        reference = arff.load(stream)
    table = np.array(reference["data"], float)
    position = {name: at for at, (name, _) in enumerate(reference["attributes"])}
    data = mlfs.read(real_data / name)
    X, Y = load(real_data / name, block_size="20 kB")
    np.testing.assert_array_equal(X, table[:, [position[name] for name in data.feature_names]])
    np.testing.assert_array_equal(Y, table[:, [position[name] for name in data.label_names]])


def test_the_xml_overrules_a_stale_count(real_data):
    data = mlfs.read(real_data / "mulan/medical/medical-train.arff")
    assert all(name.startswith("Class-") for name in data.label_names)


def test_a_file_without_labels_can_be_predicted_on(real_data):
    data = mlfs.read(real_data / "formats/Music_missing_classes.arff")
    assert data.X.compute().shape == (592, 71)
    with pytest.raises(ReadError, match="predicted on but not learned from"):
        data.Y.compute()


def test_many_valued_targets_are_refused(real_data):
    with pytest.raises(ReadError, match="target 'c-class'"):
        mlfs.read(real_data / "formats/solar_flare.arff")

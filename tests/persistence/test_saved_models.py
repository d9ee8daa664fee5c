import io
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_models import LABELS, NEW_TEXTS, TEXTS, Y, fit_models
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dask_mlfs as mlfs
from dask_mlfs._blocks.steps import steps_of
from dask_mlfs.persistence._classes import FIELDS

GOLDEN = Path(__file__).parents[1] / "golden/model-1"
LATEST = GOLDEN.with_name("model-2")
GOLDEN_SCORES = {
    "mlm": [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    "adaboost": [[1.0, 0.0003, 0.0013], [0.0009, 0.999, 0.0085], [0.0021, 0.0046, 0.9999]],
    "vote": [[0.9891, 0.002, 0.2], [0.2, 0.8, 0.2957], [0.2094, 0.2, 0.8]],
}
MODELS = [*GOLDEN_SCORES, "linear"]
X = np.random.default_rng(0).random((12, 4))


@pytest.fixture(scope="module")
def models():
    return fit_models()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.mlfs"


def reloaded(model, path, **names):
    mlfs.save_model(model, path, overwrite=True, **names)
    return mlfs.load_model(path)


def entries_of(name):
    with zipfile.ZipFile((GOLDEN if name in GOLDEN_SCORES else LATEST) / f"{name}.mlfs") as archive:
        return {entry: archive.read(entry) for entry in archive.namelist()}


def write_entries(entries, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for entry, content in entries.items():
            archive.writestr(entry, content)
    return path


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize("name", GOLDEN_SCORES)
def test_files_of_format_1_still_predict(name):
    model = mlfs.load_model(GOLDEN / f"{name}.mlfs")
    assert steps_of(model)[-1].label_names_.tolist() == LABELS
    assert model.predict(NEW_TEXTS).tolist() == np.eye(3).tolist()
    np.testing.assert_allclose(model.predict_proba(NEW_TEXTS), GOLDEN_SCORES[name], atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_files_of_format_2_still_predict(name):
    model = mlfs.load_model(LATEST / f"{name}.mlfs")
    expected = json.loads((LATEST / "scores.json").read_text())[name]
    assert model.predict(NEW_TEXTS).tolist() == np.eye(3).tolist()
    np.testing.assert_allclose(model.predict_proba(NEW_TEXTS), expected, atol=1e-4)


def test_every_estimator_can_be_saved_and_is_in_a_golden_file():
    public = [getattr(mlfs, name) for name in mlfs.__all__]
    estimators = {each for each in public if isinstance(each, type) and hasattr(each, "get_params")}
    assert estimators - {mlfs.Selector, mlfs.Classifier} == set(FIELDS)
    manifests = b"".join(entries_of(name)["manifest.json"] for name in MODELS)
    assert all(f'"{each.__name__}"'.encode() in manifests for each in FIELDS)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_the_same(models, name, path):
    model = models[name]
    loaded = reloaded(model, path)
    assert np.array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
    first = path.read_bytes()
    mlfs.save_model(loaded, path, overwrite=True)
    assert path.read_bytes() == first
    unfitted = reloaded(clone(model), path)
    assert repr(unfitted[1:-1]) == repr(model[1:-1])
    assert unfitted.fit(TEXTS, Y).predict(NEW_TEXTS).tolist() == np.eye(3).tolist()


@pytest.mark.parametrize("name", mlfs.classification.CLASSIFIERS)
@pytest.mark.parametrize("y", [list("aab" * 4), list("abc" * 4), pd.Series([3, 7] * 6), Y])
def test_classes_and_frames_come_back(name, y):
    frame = pd.DataFrame(X, columns=list("pqrs"))
    model = mlfs.make_classifier(name, random_state=0).fit(frame, y)
    assert np.array_equal(reloaded(model, "memory://m").predict(frame), model.predict(frame))


def test_a_chain_of_our_own_classifiers_comes_back(path):
    model = mlfs.ChainClassifier(mlfs.AdaBoostMHClassifier(3)).fit(X, Y)
    assert np.array_equal(reloaded(model, path).predict_proba(X), model.predict_proba(X))


@given(st.lists(st.text(st.characters() | st.sampled_from("\0\ud800")), min_size=3, max_size=3))
def test_any_names_come_back_exactly(models, path, names):
    model = models["adaboost"]
    assert reloaded(model, path, label_names=names)[-1].label_names_.tolist() == names
    assert model[-1].label_names_.tolist() == ["y0", "y1", "y2"]


def spread(X, Y):
    return np.arange(X.shape[1], dtype=float)


@pytest.mark.parametrize(
    ("model", "culprit"),
    [
        (make_pipeline(StandardScaler(), mlfs.MLMLMClassifier()), "StandardScaler"),
        (mlfs.ChainClassifier(LogisticRegression()), "LogisticRegression"),
        (mlfs.FilterSelector(spread), "scorer spread"),
    ],
)
def test_code_is_refused_by_name(model, culprit, tmp_path):
    with pytest.raises(ValueError, match=f"Cannot save .*{culprit}"):
        mlfs.save_model(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_fitted_selector_is_saved_without_its_scorer(path):
    loaded = reloaded(mlfs.FilterSelector(spread, n_features_to_select=2).fit(X, Y), path)
    assert np.array_equal(loaded.transform(X), X[:, 2:])
    with pytest.raises(ValueError, match="spread is code"):
        loaded.fit(X, Y)
    with pytest.raises(FileExistsError):
        mlfs.save_model(mlfs.FilterSelector(), path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version 3 is newer than 2; upgrade"),
        ('"FilterSelector"', '"os.system"', "'os.system' is not an estimator"),
        ('"scores_"', '"transform"', "unknown attribute 'transform'"),
        ('"n_estimators"', '"predict"', "unexpected keyword"),
        ('"n_features_in_": 11', '"n_features_in_": 1', "stump_features_ has the wrong"),
        ('"count"', '"tfidf"', "it has no idf_"),
        ('"format"', " " * 2**24 + '"format"', "limits are 16 MiB"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_changed_manifest_is_refused(old, new, message, path):
    entries = entries_of("adaboost")
    entries["manifest.json"] = entries["manifest.json"].decode().replace(old, new)
    with pytest.raises(mlfs.ReadError, match=message):
        mlfs.load_model(write_entries(entries, path))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(np.array([{}])), "not plain data"),
        (npy(np.zeros(1)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }"), "claims"),
    ],
)
def test_a_pickle_or_a_false_shape_is_refused(content, message, path):
    with pytest.raises(mlfs.ReadError, match=message):
        mlfs.load_model(write_entries(entries_of("mlm") | {"0.npy": content}, path))


def test_an_entry_that_claims_an_absurd_size_is_refused(path):
    content = bytearray((GOLDEN / "mlm.mlfs").read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, 2**32 - 2)
    path.write_bytes(content)
    with pytest.raises(mlfs.ReadError, match="claim more bytes"):
        mlfs.load_model(path)


@settings(max_examples=150)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_damaged_bytes_are_refused_or_harmless(path, place, flip):
    content = bytearray((GOLDEN / "adaboost.mlfs").read_bytes())
    at = int(place * len(content))
    content[at] ^= flip
    path.write_bytes(content if flip else content[:at])
    try:
        model = mlfs.load_model(path)
    except mlfs.ReadError:
        return
    np.testing.assert_allclose(model.predict_proba(NEW_TEXTS), GOLDEN_SCORES["adaboost"], atol=1e-4)


CHANGES = [
    lambda array: array.ravel()[1:],
    lambda array: array[None],
    lambda array: array.astype(str),
    lambda array: array + np.int64(10**6) if array.dtype.kind == "i" else array[None],
    lambda array: array - np.int64(10**6) if array.dtype.kind == "i" else array[None],
]


@settings(max_examples=150)
@given(st.sampled_from(MODELS), st.sampled_from(CHANGES), st.data())
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_changed_arrays_are_refused_or_stay_in_bounds(path, name, change, data):
    entries = entries_of(name)
    entry = data.draw(st.sampled_from(list(entries)[1:]))
    entries[entry] = npy(change(np.load(io.BytesIO(entries[entry]))))
    try:
        scores = mlfs.load_model(write_entries(entries, path)).predict_proba(NEW_TEXTS)
    except ValueError:
        return
    assert scores.shape == (3, 3)


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


@settings(max_examples=150)
@given(
    st.sampled_from(MODELS),
    st.sampled_from([None, -1, 2**70, 0.5, "", [], {}, {"array": 0}, {"tuple": [[]]}]),
    st.data(),
)
def test_any_manifest_gives_a_model_or_a_read_error(path, name, value, data):
    entries = entries_of(name)
    manifest = json.loads(entries["manifest.json"])
    places = list(places_in(manifest))
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    node[key] = value
    entries["manifest.json"] = json.dumps(manifest)
    try:
        model = mlfs.load_model(write_entries(entries, path))
    except mlfs.ReadError:
        return
    assert hasattr(model, "fit")

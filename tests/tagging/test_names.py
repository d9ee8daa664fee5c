"""Whatever is fitted on a dataset's arrays knows their names."""

import pytest
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs


@pytest.fixture
def data(tmp_path):
    (tmp_path / "t.csv").write_text("body,kinds\n" + "crude oil,fuel\nrye crop,food\n" * 10)
    return mlfs.read(tmp_path / "t.csv", text="body", labels="kinds")


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("by_train", [False, True])
def test_every_step_knows_its_columns(data, by_train, saved, tmp_path):
    steps = mlfs.TextVectorizer(), mlfs.make_selector("chi2", 2), mlfs.LinearClassifier()
    model = mlfs.train(data, *steps) if by_train else make_pipeline(*steps).fit(data.X, data.Y)
    if saved:
        mlfs.save_model(model, tmp_path / "model")
        model = mlfs.load_model(tmp_path / "model")
    assert (
        sorted(model[1].report()["name"]) == model[2].feature_names_.tolist() == ["crop", "crude"]
    )
    assert model[1].label_names_.tolist() == model[2].label_names_.tolist() == ["food", "fuel"]
    assert (model[0].text_columns_.tolist(), model[2].label_columns_.tolist()) == (
        ["body"],
        ["kinds"],
    )


def test_names_follow_rows_but_never_other_columns(data):
    terms = mlfs.vectorize(data)
    X, _, Y, _ = mlfs.train_test_split(terms.X, terms.Y)
    selector = mlfs.make_selector("chi2", 1)
    assert selector.fit(X, Y).get_feature_names_out().tolist() == ["crop"]
    assert selector.fit(X[:, ::-1], Y[:, ::-1]).get_feature_names_out().tolist() == ["x0"]
    assert selector.label_names_.tolist() == ["y0", "y1"]

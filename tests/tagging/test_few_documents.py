"""A few documents skip Dask, and get the answers that they get among many."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import dask_mlfs as mlfs
from dask_mlfs._blocks import strings

DATA = mlfs.datasets.make_text(300)
TEXTS = [*DATA.X[:6].compute(), "", "zzz", "Ｇａｒｌｉｃ 退款 c++ \ud800"]  # noqa: RUF001


def lazily(texts):
    return da.from_array(np.array(texts, object), 4)


@pytest.fixture(scope="module")
def model():
    return mlfs.train(DATA)


@pytest.mark.parametrize("options", [{}, {"top": 2, "scores": True}])
def test_tags_are_those_of_the_lazy_path(model, options, request):
    expected = mlfs.tag(lazily(TEXTS), model, **options).read_all()
    request.getfixturevalue("no_compute")
    assert mlfs.tag(TEXTS, model, **options).read_all() == expected
    one_by_one = [mlfs.tag(text, model, **options).read_all()["labels"][0] for text in TEXTS]
    assert one_by_one == list(expected["labels"])


def test_predictions_are_those_of_the_lazy_path(model):
    assert_array_equal(model.predict_proba(TEXTS), model.predict_proba(lazily(TEXTS)).compute())


def test_what_is_not_text_is_refused_by_its_row(model):
    with pytest.raises(ValueError, match="None at row 1, which is not text"):
        mlfs.tag(["garlic", None], model)


def test_a_vectorizer_that_is_fitted_again_forgets_its_old_terms():
    vectorizer = mlfs.TextVectorizer().fit(["oil wheat"])
    assert vectorizer.transform(["wheat"]).indices.tolist() == [1]
    assert vectorizer.fit(["wheat zinc"]).transform(["wheat"]).indices.tolist() == [0]


def test_documents_that_were_read_reach_the_tokenizer_as_arrow(monkeypatch):
    converted = []
    to_python = strings.to_python

    def watched(texts):
        converted.append(len(texts))
        return to_python(texts)

    monkeypatch.setattr(strings, "to_python", watched)
    monkeypatch.setattr("dask_mlfs.io._readers.common.stacking.to_python", watched)
    texts = TEXTS[:-1]
    data = mlfs.read(
        pd.DataFrame({"text": texts, "labels": [["a", "b"]] * len(texts)}), block_size=500
    )
    found = mlfs.make_vectorizer(data.X).fit_transform(data.X).compute()
    assert not converted
    assert (found != mlfs.make_vectorizer(texts).fit_transform(texts)).nnz == 0
    data.X[:1] = np.array(["changed"], object)
    assert "changed" in mlfs.TextVectorizer().fit(data.X).terms_

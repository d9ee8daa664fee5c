"""A model that meets data other than its own gives the right answer, or says why it cannot."""

import csv
import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs
from dask_mlfs.cli import main
from dask_mlfs.io import ReadError

TOPICS = ["corn", "oil", "ship"]


def documents(n_rows=90, seed=0):
    """The title alone tells the labels."""
    random = np.random.default_rng(seed)
    tags = [sorted(random.choice(TOPICS, random.integers(1, 3), False)) for _ in range(n_rows)]
    filler = [" ".join(f"w{word}" for word in random.zipf(1.5, 6) % 40) for _ in tags]
    titles = [f"news of {' and '.join(each)}" for each in tags]
    return pd.DataFrame({"text": filler, "title": titles, "sorts": list(map("|".join, tags))})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    documents().to_csv("train.csv", index=False)
    documents(30, seed=1).to_csv("test.csv", index=False)

    def run(command, status=0):
        assert main(command.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


def read(path, **options):
    return mlfs.read(path, **{"text": ["text", "title"], "labels": "sorts"} | options)


def metric(output, name):
    return next(row["mean"] for row in json.loads(output.out)["summary"] if row["metric"] == name)


def test_a_model_remembers_its_columns_through_a_prepared_corpus(run):
    said = run("prepare train.csv --text text,title --labels sorts -o corpus").err
    counts = documents()["sorts"].str.split("|").explode().value_counts()
    assert f"Read 90 rows with 3 labels: {counts.index[0]} ({counts.iloc[0]})" in said
    run("train corpus -o model")
    assert metric(run("evaluate model test.csv --json"), "micro_f1") == 1
    run("prepare test.csv --text text --labels sorts -o other")
    assert "prepared from the columns ['text']" in run("predict model other", 1).err
    documents().rename(columns={"title": "notes"}).to_csv("other.csv")
    assert "reads its text from 'text', 'title'" in run("predict model other.csv", 1).err


def test_plain_lines_keep_their_numbers(run, tmp_path):
    run("train train.csv --text title --labels sorts -o model")
    for name in ("new.txt", "new.csv"):
        (tmp_path / name).write_text("the news of oil\n\nnews of corn\n")
    expected = ["row,labels", "0,oil", '1,""', "2,corn"]
    assert run("predict model new.txt").out.split() == expected
    assert "--no-header" in run("predict model new.csv", 1).err
    assert run("predict model new.csv --no-header").out.split() == expected


@pytest.mark.parametrize("command", ["evaluate model odd.csv", "evaluate train.csv --test odd.csv"])
def test_labels_that_a_model_never_saw_count_as_missed(run, command):
    run("train train.csv --text title --labels sorts -o model")
    pd.DataFrame({"title": ["news of oil"] * 2, "sorts": ["oil", "gold|oil"]}).to_csv("odd.csv")
    output = run(f"{command} --text title --labels sorts --json")
    assert metric(output, "micro_f1") == pytest.approx(0.8)
    assert json.loads(output.out)["labels"][-1] == {
        "label": "gold",
        "precision": 0,
        "recall": 0,
        "f1": 0,
        "support": 1,
    }


@pytest.mark.filterwarnings("ignore:.*unknown labels")
def test_test_labels_are_matched_by_name_however_they_were_read(run):
    documents().replace("corn", "gold", regex=True).to_csv("odd.csv")
    train, odd = read("train.csv"), read("odd.csv")
    model = make_pipeline(mlfs.TextVectorizer(), mlfs.LinearClassifier()).fit(train.X, train.Y)
    for found in [
        mlfs.evaluate(model, odd.X, odd.Y, cv="prefit"),
        mlfs.evaluate(model, train.X, train.Y, test=odd),
        mlfs.evaluate(
            model,
            read(
                "odd.csv",
                like=mlfs.read("odd.csv", text="text", labels="title", label_separator=""),
            ),
            cv="prefit",
        ),
    ]:
        recall = found.labels.set_index("label")["recall"]
        assert recall[["gold", "oil", "ship"]].tolist() == [0, 1, 1]


def test_a_model_of_a_file_with_no_header_reads_files_that_have_one(run):
    documents()[["title", "sorts"]].to_csv("bare.tsv", sep="\t", header=False, index=False)
    run("train bare.tsv --text 0 --labels 1 -o model")
    pd.DataFrame({"id": [7], "body": ["news of oil"]}).to_csv("new.csv", index=False)
    assert run("predict model new.csv --text body --id id").out.split() == ["id,labels", "7,oil"]
    assert "--text" in run("predict model new.csv", 1).err


def test_a_frame_s_other_labels_count_as_missed():
    X = np.eye(2).repeat(5, axis=0)
    Y = pd.DataFrame(X, columns=["a", "b"])
    model = mlfs.LinearClassifier().fit(X, Y)
    found = mlfs.evaluate(model, X, Y.assign(new=1)[["new", "b", "a"]], cv="prefit")
    assert found.labels.set_index("label")["recall"].to_dict() == {"a": 1, "b": 1, "new": 0}


@pytest.mark.parametrize("weighting", ["count", "tfidf"])
@pytest.mark.parametrize("k", [None, 10])
def test_a_corpus_is_weighted_as_the_model_would(run, weighting, k):
    steps = mlfs.TextVectorizer(weighting="tfidf"), k and mlfs.make_selector("chi2", k)
    model, test = mlfs.train(read("train.csv"), *steps, mlfs.LinearClassifier()), read("test.csv")
    mlfs.write(mlfs.vectorize(test, mlfs.TextVectorizer(weighting=weighting)), "corpus")
    found, expected = (mlfs.transform(each, model).X for each in (mlfs.read("corpus"), test))
    assert found.compute().toarray() == pytest.approx(expected.compute().toarray())


def test_terms_that_cannot_be_converted_are_refused(run):
    model = mlfs.train(
        read("train.csv"), mlfs.TextVectorizer(weighting="tfidf"), mlfs.LinearClassifier()
    )
    test = read("test.csv")
    with pytest.raises(ReadError, match="some terms were left out"):
        mlfs.transform(mlfs.vectorize(test, mlfs.TextVectorizer(min_df=3)), model)
    with pytest.raises(ReadError, match="weighting='tfidf'"):
        mlfs.transform(mlfs.vectorize(test, mlfs.TextVectorizer(weighting="binary")), model)
    mlfs.write(mlfs.vectorize(test), "counts.arff")
    with pytest.raises(ReadError, match="its values are not the model's"):
        mlfs.tag(mlfs.read("counts.arff", like=model), model).read_all()


def test_folds_of_a_corpus_have_their_own_idf(run):
    vectorizer = mlfs.TextVectorizer(weighting="tfidf", sublinear_tf=True, min_df=2)
    data, classifier = read("train.csv", text="text"), mlfs.LinearClassifier()
    raw = mlfs.evaluate(make_pipeline(vectorizer, classifier), data, cv=3)
    prepared = mlfs.evaluate(classifier, mlfs.vectorize(data, vectorizer), cv=3)
    for name in ("ranking_loss", "micro_f1"):
        assert prepared.folds[name].tolist() == pytest.approx(raw.folds[name].tolist())


def test_a_fitted_vectorizer_is_left_as_it_is(run):
    vectorizer = mlfs.TextVectorizer()
    terms = mlfs.vectorize(read("train.csv"), vectorizer).feature_names
    assert mlfs.vectorize(read("test.csv"), vectorizer).feature_names == terms
    assert vectorizer.terms_.tolist() == terms


def numbers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 4)), columns=list("pqrs"))
    return frame.assign(y1=(frame["r"] > 0) * 1, y2=(frame["s"] > 0) * 1)


def test_only_the_columns_that_a_model_needs_must_be_there(run):
    numbers().to_csv("all.csv", index=False)
    run("train all.csv -k 2 -o model")
    for column in ("p", "r", "y2"):
        numbers().drop(columns=column).to_csv(f"no-{column}.csv", index=False)
    assert run("predict model no-p.csv").out == run("predict model all.csv").out
    assert "lacks the features ['r']" in run("predict model no-r.csv", 1).err
    run("predict model no-r.csv --fill-absent")
    assert "no column for the labels ['y2']" in run("evaluate model no-y2.csv", 1).err


def test_reduced_libsvm_is_not_matched_by_position(run):
    numbers().to_csv("all.csv", index=False)
    mlfs.write(mlfs.read("all.csv"), "all.svm")
    for source in ("all.csv", "all.svm"):
        run(f"train {source} -k 2 -o model --overwrite")
        run(f"transform {source} --model model -o reduced.svm --overwrite")
        assert "before transform" in run("predict model reduced.svm --no-zero-based", 1).err
        run(f"transform {source} -k 3 -o reduced.svm --overwrite")
        assert "before transform" in run("predict model reduced.svm --no-zero-based", 1).err


def test_ids_and_names_come_out_as_they_went_in(run):
    frame = documents().assign(key=["-12", "+4912", "=1+2"] * 30)
    frame["sorts"] = frame["sorts"].str.split("|").map(json.dumps).str.replace("oil", "oil|gas")
    frame.to_csv("odd.csv")
    run("train odd.csv --text title --labels sorts -o model")
    run("predict model odd.csv --id key -o tags.csv")
    rows = list(csv.reader(Path("tags.csv").read_text().splitlines()))
    assert [row[0] for row in rows[1:4]] == ["-12", "+4912", "'=1+2"]
    found, expected = mlfs.read("tags.csv", text="id"), read("odd.csv")
    assert found.label_names == expected.label_names == ["corn", "oil|gas", "ship"]
    assert (found.Y.compute() != expected.Y.compute()).nnz == 0


@pytest.mark.parametrize("verb", ["select", "train -o model", "train --method none -o model"])
def test_labels_that_never_vary_are_refused(run, verb):
    documents().assign(sorts="oil").to_csv("one.csv")
    assert "No label varies" in run(f"{verb} one.csv --text text --labels sorts", 1).err


@pytest.mark.parametrize("move", ["merge", "shuffle"])
def test_rows_of_a_shuffled_frame_keep_their_labels(move):
    frame = documents(240)
    frame = frame.join(frame["sorts"].str.get_dummies()).assign(key=np.arange(240))
    left, right = frame[["key", "title"]], frame[["key", *TOPICS]].sample(frac=1, random_state=0)
    moved = dd.from_pandas(left, npartitions=4).merge(dd.from_pandas(right, npartitions=4))
    moved = moved.shuffle("title") if move == "shuffle" else moved
    model = make_pipeline(mlfs.TextVectorizer(), mlfs.LinearClassifier())
    model.fit(moved["title"], moved[TOPICS])
    assert (model.predict(frame["title"]) == frame[TOPICS].to_numpy()).all()
    found = mlfs.evaluate(model, moved["title"], moved[TOPICS], cv="prefit")
    assert found.folds["micro_f1"].tolist() == [1]
    with pytest.raises(ValueError, match="shuffle on disk"):
        model.fit(moved["title"], moved[TOPICS].to_dask_array())
    with pytest.raises(ValueError, match="shuffle on disk"):
        mlfs.evaluate(model, moved["title"], moved[TOPICS].values)


def test_groups_stay_together():
    random = np.random.default_rng(0)
    Y, groups = random.random((200, 3)) < 0.3, random.choice(list("abcdefghijkl"), 200)
    folds = list(mlfs.MultilabelStratifiedKFold(4).split(None, Y, groups))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    for train, test in folds:
        assert len(set(groups[test])) == 3
        assert set(groups[train]).isdisjoint(groups[test])


def test_the_paper_s_preparation_is_evaluated_on_data_from_a_file(run):
    numbers().to_csv("all.csv", index=False)
    data = mlfs.read("all.csv")
    model = make_pipeline(mlfs.RangeScaler(), mlfs.WithoutDuplicates(mlfs.MLMLMClassifier()))
    assert mlfs.evaluate(model, data.X, data.Y, cv=2).folds["micro_f1"].min() > 0.7


def test_two_labels_are_not_a_binary_problem():
    X, Y = np.split(numbers().to_numpy(), [4], axis=1)
    search = GridSearchCV(mlfs.LinearClassifier(), {"C": [1]}, scoring="average_precision", cv=2)
    assert search.fit(X, Y).best_score_ > 0.9


@pytest.mark.parametrize("analyzer", ["auto", "word", "char", "char_wb"])
def test_stop_words_leave_with_any_analyzer_and_case(analyzer):
    with_stops = mlfs.TextVectorizer(analyzer=analyzer, stop_words=["Facebook"], ngram_range=(1, 2))
    plain = mlfs.TextVectorizer(analyzer=analyzer, ngram_range=(1, 2))
    assert (
        with_stops.fit(["up FACEBOOK with it"]).vocabulary_ == plain.fit(["up with it"]).vocabulary_
    )


@pytest.mark.parametrize(
    "model", [mlfs.MLMLMClassifier(random_state=0), mlfs.ChainClassifier("knn")]
)
def test_samples_do_not_follow_the_machine(model, monkeypatch):
    monkeypatch.setattr("dask_mlfs.classification._mlm._EXACT_ROWS", 100)
    data = mlfs.datasets.make_matrix(600, 100, 3)
    X, Y = data.X.compute(), data.Y.compute()
    expected = model.fit(X, Y).predict_proba(X)
    monkeypatch.setattr("dask_mlfs._blocks.run.memory_limit", lambda: 6_000_000)
    assert model.fit(X, Y).predict_proba(X) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("analyzer", "term"), [("word", "facebook"), ("char", "f")])
def test_a_model_of_format_1_keeps_the_terms_that_it_had(analyzer, term, tmp_path, monkeypatch):
    vectorizer = mlfs.TextVectorizer(analyzer=analyzer).fit(["Facebook is up"])
    with monkeypatch.context() as patch:
        patch.setattr("dask_mlfs.persistence._model.VERSION", 1)
        mlfs.save_model(vectorizer.set_params(stop_words=["Facebook"]), tmp_path / "model")
    loaded = mlfs.load_model(tmp_path / "model")
    assert loaded.transform(["Facebook"])[0, loaded.vocabulary_[term]] == 1


def test_a_label_column_may_be_named_like_a_term():
    frame = pd.DataFrame(
        {"text": ["crude oil", "wheat crop"] * 20, "oil": [1, 0] * 20, "grain": [0, 1] * 20}
    )
    model = mlfs.train(mlfs.read(frame))
    assert "oil" in model[0].terms_
    assert mlfs.read(frame, like=model).count_labels() == {"oil": 20, "grain": 20}

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import dask_mlfs as mlfs
from dask_mlfs.cli import main

QUICK = ["--method", "chi2", "-k", 60, "--classifier", "nb"]


def run(*arguments):
    assert main(list(map(str, arguments))) == 0


@pytest.fixture
def predict(capsys):
    def predict(*arguments):
        capsys.readouterr()
        run("predict", *arguments, "--json")
        return json.loads(capsys.readouterr().out)

    return predict


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model trained on news.csv, and new.csv: the same text, no labels, and more prose."""
    folder = tmp_path_factory.mktemp("news")
    data = mlfs.datasets.make_text(300)
    tags = ["|".join(np.compress(row, data.label_names)) for row in data.Y.compute().toarray()]
    news = pd.DataFrame({"body": data.X.compute(), "tags": tags})
    news.to_csv(folder / "news.csv", index=False)
    keys = [f"{row:04}" for row in range(300)]
    new = pd.DataFrame({"key": keys, "note": news["body"].values[::-1], "body": news["body"]})
    new.to_csv(folder / "new.csv", index=False)
    run(
        "train",
        folder / "news.csv",
        "--text",
        "body",
        "--weighting",
        "count",
        *QUICK,
        "-o",
        folder / "model",
    )
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    """The label sets that plain Python predicts, with nothing saved."""
    data = mlfs.read(folder / "news.csv")
    steps = mlfs.make_selector("chi2", 60, 0), mlfs.make_classifier("nb", random_state=0)
    model = make_pipeline(mlfs.TextVectorizer(), *steps).fit(data.X, data.Y)
    return [set(np.compress(row, data.label_names)) for row in model.predict(data.X).compute()]


def label_sets(rows):
    return [set(row["labels"]) for row in rows]


def test_a_new_process_predicts_the_same(folder, expected):
    command = ["predict", folder / "model", folder / "new.csv", "--id", "key"]
    out = subprocess.check_output([sys.executable, "-m", "dask_mlfs", *command])
    table = pd.read_csv(io.BytesIO(out), dtype=str, keep_default_na=False)
    assert table["id"].tolist() == [f"{row:04}" for row in range(300)]
    assert [set(cell.split("|")) - {""} for cell in table["labels"]] == expected


def test_many_chunks_keep_their_order(folder, expected, predict):
    rows = predict(folder / "model", folder / "new.csv", "--block-size", 4000, "--workers", 1)
    assert [row["row"] for row in rows] == list(range(300))
    assert label_sets(rows) == expected


def test_top_labels_come_best_first_with_their_scores(folder, predict, client):
    model = mlfs.load_model(folder / "model")
    data = mlfs.read(folder / "new.csv", like=model, block_size=50_000)
    table = mlfs.tag(data, model, top=3, scores=True).read_pandas()
    scores = model.predict_proba(data.X).compute()
    best = np.argsort(-scores, axis=1, kind="stable")[:, :3]
    assert np.array_equal(np.stack(table["labels"]), np.array(data.label_names)[best])
    assert np.array_equal(np.stack(table["scores"]), np.take_along_axis(scores, best, 1))


def test_a_model_of_a_corpus_tags_text_terms_and_other_files(folder, expected, predict, tmp_path):
    run("prepare", folder / "news.csv", "-o", tmp_path / "corpus")
    run("train", tmp_path / "corpus", *QUICK, "-o", tmp_path / "model")
    run("transform", tmp_path / "corpus", "--model", tmp_path / "model", "-o", tmp_path / "60.arff")
    assert len(mlfs.read(tmp_path / "60.arff").feature_names) == 60
    for source in (folder / "news.csv", tmp_path / "corpus", tmp_path / "60.arff"):
        assert label_sets(predict(tmp_path / "model", source)) == expected


def test_a_saved_selection_applies_but_does_not_predict(folder, tmp_path, capsys):
    news, saved = folder / "news.csv", tmp_path / "terms.mlfs"
    run("select", news, "-k", 9, "-o", saved)
    run("transform", news, "-k", 9, "-o", tmp_path / "fitted.arff")
    run("transform", news, "--model", saved, "-o", tmp_path / "loaded.arff")
    fitted, loaded = (mlfs.read(tmp_path / name) for name in ("fitted.arff", "loaded.arff"))
    assert fitted.feature_names == loaded.feature_names
    assert (fitted.X.compute() != loaded.X.compute()).nnz == 0
    assert main(["predict", str(saved), str(news)]) == 1
    assert "ends in DMMCEFS" in capsys.readouterr().err


def test_columns_match_by_name_and_formulas_stay_text(tmp_path, predict):
    train = pd.DataFrame({"a": [0.5, 9.5] * 3, "b": [9.5, 0.5] * 3, "tags": ["=1+1", "NA"] * 3})
    train.to_csv(tmp_path / "train.csv", index=False)
    new = pd.DataFrame({"id": ["@x", 'a\r"b"\t'], "b": [9, 1], "other": [5, 5], "a": [1, 9]})
    new.to_json(tmp_path / "new.jsonl", orient="records", lines=True)
    run("train", tmp_path / "train.csv", "--method", "none", "-o", tmp_path / "model")
    source = [tmp_path / "model", tmp_path / "new.jsonl", "--id", "id"]
    for name in ("out.tsv", "out.jsonl"):
        run("predict", *source, "-o", tmp_path / name)
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t", keep_default_na=False)
    assert table.values.tolist() == [["'@x", "'=1+1"], ['a\r"b"\t', "NA"]]
    rows = [{"id": "@x", "labels": ["=1+1"]}, {"id": 'a\r"b"\t', "labels": ["NA"]}]
    assert predict(*source) == rows
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == rows


def test_a_file_with_no_header_loses_no_row(tmp_path, predict):
    (tmp_path / "train.csv").write_text("red apple pie,fruit\nfast red car,car\n" * 3)
    (tmp_path / "new.csv").write_text("a fast car\napple pie\n")
    options = ["--text", 0, "--labels", 1, "--method", "none"]
    run("train", tmp_path / "train.csv", *options, "-o", tmp_path / "model")
    assert label_sets(predict(tmp_path / "model", tmp_path / "new.csv")) == [{"car"}, {"fruit"}]


def test_a_model_of_bare_arrays_takes_columns_in_order_and_names_its_classes(tmp_path):
    model = mlfs.MLMLMClassifier().fit([[0, 9], [1, 8], [9, 0], [8, 1]], ["up", "up", "in", "in"])
    (tmp_path / "new.csv").write_text("p,q\n9,1\n1,9\n")
    tags = mlfs.tag(mlfs.read(tmp_path / "new.csv", like=model), model).read_all()
    assert tags["labels"].to_pylist() == [["in"], ["up"]]


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("new.csv", 'id,body\na,x\n,\n""\n\n"","",""\nb,"y\n,\nz"\n', ["a", "", "", "", "b"]),
        ("new.csv", "id,body\n,\n", [""]),
        ("new.csv", "id,body,tags\na,x,p|q\n,,\nb,y,r;s\n", ["a", "", "b"]),
        ("new.jsonl", '{}\n{"id": "a", "body": "x"}\n{"body": null}\n', ["", "a", ""]),
    ],
)
def test_each_record_gets_a_row(folder, predict, tmp_path, name, content, ids):
    (tmp_path / name).write_text(content)
    assert [row["id"] for row in predict(folder / "model", tmp_path / name, "--id", "id")] == ids


def test_json_records_with_no_keys_get_rows(folder, predict, tmp_path):
    (tmp_path / "new.jsonl").write_text("{}\n{}\n")
    assert [row["row"] for row in predict(folder / "model", tmp_path / "new.jsonl")] == [0, 1]


def test_transform_says_why_it_needs_labels(folder, tmp_path, capsys):
    command = [folder / "new.csv", "--model", folder / "model", "-o", tmp_path / "out.arff"]
    assert main(["transform", *map(str, command)]) == 1
    assert "written data holds each row's labels" in capsys.readouterr().err


def test_a_warning_is_one_plain_line(tmp_path, capsys):
    (tmp_path / "twins.csv").write_text("text,labels\nred fox,War\nblue jay,war\n")
    run("describe", tmp_path / "twins.csv")
    line, summary = capsys.readouterr().err.splitlines()
    assert summary == "Read 2 rows with 2 labels: War (1), war (1)"
    assert line.startswith("dask-mlfs: warning: ")
    assert line.endswith("'War', 'war'")


def test_a_model_of_fasttext_lines_tags_plain_lines(tmp_path, predict):
    (tmp_path / "train.txt").write_text("__label__bread rye loaf\n__label__tea green leaf\n" * 10)
    (tmp_path / "new.txt").write_text("A leaf, green\nA loaf\n")
    run("train", tmp_path / "train.txt", "-o", tmp_path / "model")
    assert label_sets(predict(tmp_path / "model", tmp_path / "new.txt")) == [{"tea"}, {"bread"}]

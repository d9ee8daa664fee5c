import json

import pandas as pd
import pytest

import dask_mlfs as mlfs
from dask_mlfs.cli import main

QUICK = ("--text", "text", "--labels", "labels", "--method", "ig", "--classifier", "nb")


@pytest.fixture
def verb(capsys):
    def verb(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in arguments else out

    return verb


@pytest.fixture
def files(tmp_path):
    data = mlfs.datasets.make_text(300)
    rows = data.Y.compute().toarray()
    labels = ["|".join(data.label_names[i] for i in row.nonzero()[0]) for row in rows]
    table = pd.DataFrame({"text": data.X.compute(), "labels": labels})
    table[:200].to_csv(tmp_path / "train.csv", index=False)
    table[200:].to_csv(tmp_path / "test.csv", index=False)
    return tmp_path / "train.csv", tmp_path / "test.csv"


def test_compare_as_a_table_csv_and_json(verb, files, tmp_path):
    command = ("compare", files[0], *QUICK, "-k", "10,40", "--folds", 2, "--baselines", "all")
    lines = verb(*command, "-o", tmp_path / "table.csv").splitlines()
    assert [line.split()[0] for line in lines] == ["method", "ig", "ig", "all"]
    found = verb(*command, "--json")
    written = pd.read_csv(tmp_path / "table.csv")["macro_f1"].tolist()
    assert written == pytest.approx([row["macro_f1"] for row in found["summary"]])
    assert len(found["folds"]) == 6


def test_evaluate_and_compare_share_their_folds(verb, files):
    options = (files[0], *QUICK, "-k", 30, "--folds", 2, "--thresholds", "plain", "--json")
    evaluated, compared = verb("evaluate", *options), verb("compare", *options, "--baselines", "")
    assert [row["micro_f1"] for row in evaluated["folds"]] == [
        row["micro_f1"] for row in compared["folds"]
    ]


def test_a_saved_model_scores_as_the_same_fit_does_with_a_test_file(verb, files, tmp_path):
    (train, test), model = files, tmp_path / "model.mlfs"
    verb("train", train, *QUICK, "-o", model)
    expected = verb("evaluate", train, *QUICK, "--test", test, "--per-label")
    assert "cooking" in expected
    assert verb("evaluate", model, test, *QUICK[:4], "--per-label") == expected
    assert verb("evaluate", test, "--model", model, *QUICK[:4], "--per-label") == expected
    assert "as it is" in verb("evaluate", model, test, "--folds", 3, status=1)
    for flag, value in (("--method", "dmmc"), ("-k", 5), ("--classifier", "svm"), ("--min-df", 2)):
        assert f"takes no {flag}." in verb("evaluate", model, test, flag, value, status=1)
    assert "no labels were read" in verb("evaluate", model, test, "--labels", "typo", status=1)
    model.write_bytes(model.read_bytes()[:200])
    assert "damaged" in verb("evaluate", model, test, status=1)

"""What `describe` says of a model, and readable names for labels."""

import json
from itertools import compress
from pathlib import Path

import pandas as pd
import pytest
from saved_models import LABELS, TEXTS, Y

import dask_mlfs as mlfs
from dask_mlfs.cli import main

GOLDEN = Path(__file__).parents[1] / "golden"
COUNTS = {"grain": 5, "trade": 5, "oil": 4}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command):
        capsys.readouterr()
        assert main(command.split()) == 0
        return capsys.readouterr().out

    return run


def table(labels, as_flags=False):
    if as_flags:
        return pd.DataFrame(Y, columns=labels).assign(body=TEXTS)
    return pd.DataFrame({"body": TEXTS, "tags": [list(compress(labels, row)) for row in Y]})


def test_a_model_tells_what_it_was_trained_on(run):
    data = mlfs.read(table(LABELS), text="body", labels="tags")
    selector = mlfs.FilterSelector("chi2", n_features_to_select=4)
    model = mlfs.train(data, mlfs.TextVectorizer(), selector, mlfs.LinearClassifier())
    mlfs.save_model(model, "m.mlfs")
    facts = json.loads(run("describe m.mlfs --json"))
    assert facts == mlfs.describe_model(model)
    assert list(facts["label_counts"].items()) == list(COUNTS.items())
    assert facts["features"] == selector.report()["name"].tolist()
    assert (facts["text_columns"], facts["label_columns"]) == (["body"], ["tags"])
    assert (facts["n_samples"], facts["n_features"], facts["n_labels"]) == (12, 4, 3)
    assert facts["n_candidates"] == len(set(" ".join(TEXTS).split()))
    lines = dict(line.split(maxsplit=1) for line in run("describe m.mlfs").splitlines())
    assert lines["commonest_labels"] == "grain (5), trade (5), oil (4)"
    assert lines["first_features"] == ", ".join(facts["features"])
    assert "precision" not in lines


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("model-*/*.mlfs")), ids=lambda p: str(p)[-20:])
def test_released_files_are_described(path, capsys):
    assert main(["describe", str(path), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["label_counts"] == COUNTS
    selector = [step for step in mlfs.load_model(path) if isinstance(step, mlfs.Selector)][-1]
    assert facts["features"] == selector.report()["name"].tolist()
    assert main(["describe", str(path)]) == 0
    assert "None" not in capsys.readouterr().out.split()


@pytest.mark.parametrize(
    "text",
    [
        '<u:1>\tOil, crude\t665\n<u:2>\t"Hard" wheat; durum\t633\n',
        'u:1\t"Oil, crude"\r\n\r\nu:2\t"""Hard"" wheat; durum"\r\n',
        '\ufeff"u:2","""Hard"" wheat; durum"\nu:1,"Oil, crude"\nu:1,petroleum\nu:3,\n',
        'u:1;Oil, crude\ru:2;"""Hard"" wheat; durum"',
        'uri,notation,label_en,label_fi\nu:1,,"Oil, crude",x\nu:2,633,"""Hard"" wheat; durum",y\n',
    ],
)
def test_files_of_names(text, tmp_path):
    (tmp_path / "names").write_bytes(text.encode())
    names = mlfs.io.read_label_names(tmp_path / "names")
    names.pop("uri", None)
    assert names == {"u:1": "Oil, crude", "u:2": '"Hard" wheat; durum'}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"a,Oil\nb,Smith, John\n", "2.*more cells"),
        (b"a\tOil\nb\n", "2.*a label and then its name"),
        (b"a,\xd6l\n", "save it as UTF-8"),
        (b"\n", "no names"),
    ],
)
def test_bad_files_of_names(text, cause, tmp_path):
    (tmp_path / "names").write_bytes(text)
    with pytest.raises(mlfs.io.ReadError, match=cause):
        mlfs.io.read_label_names(tmp_path / "names")


def test_labels_stay_distinct_and_names_that_fit_none_are_noticed():
    model = mlfs.train(mlfs.read(table(LABELS), text="body"), mlfs.LinearClassifier())
    mlfs.rename_labels(model, {"grain": "oil"})
    assert model[-1].label_names_.tolist() == ["oil (grain)", "oil", "trade"]
    with pytest.warns(UserWarning, match="No label has a name"):
        mlfs.rename_labels(model, {"Trade": "Commerce"})


@pytest.mark.parametrize("when", ["training", "use"])
@pytest.mark.parametrize("as_flags", [False, True])
def test_names_reach_every_verb(as_flags, when, run):
    table(["p1", "p2", "p3"], as_flags).to_json("news.jsonl", orient="records", lines=True)
    Path("names.tsv").write_text("p1\tCereals\np2\tFuel\np3\tCommerce\n")
    names = "--label-names names.tsv"
    run(f"train news.jsonl --text body --method none -o m.mlfs {names * (when == 'training')}")
    later = names * (when == "use")
    facts = json.loads(run(f"describe m.mlfs --json {later}"))
    assert facts["label_counts"] == {"Cereals": 5, "Commerce": 5, "Fuel": 4}
    assert json.loads(run(f"predict m.mlfs news.jsonl --json {later}"))[3]["labels"] == ["Fuel"]
    found = json.loads(run(f"evaluate m.mlfs news.jsonl --json {names}"))
    f1 = {row["label"]: row["f1"] for row in found["labels"]}
    assert f1 == {"Cereals": 1, "Commerce": 1, "Fuel": 1}


def test_labels_without_counts_are_not_called_the_commonest(run):
    run("select demo -k 5 -o selector.mlfs")
    shown = run("describe selector.mlfs")
    assert "first_labels" in shown
    assert "commonest" not in shown


@pytest.mark.parametrize("command", ["select selector.mlfs", "keywords selector.mlfs more.csv"])
def test_a_model_in_the_place_of_data_is_named(run, capsys, command):
    run("select demo -k 5 -o selector.mlfs")
    Path("more.csv").write_text("text,labels\noil rose,fuel\n")
    assert main(command.split()) == 1
    assert "selector.mlfs is a saved model" in capsys.readouterr().err


def test_a_path_in_the_place_of_a_model_points_to_load_model():
    with pytest.raises(ValueError, match="load_model"):
        mlfs.describe_model("tagger.mlfs")

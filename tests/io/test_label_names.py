"""Which column of a file of names holds the ids."""

import json
from pathlib import Path

import pandas as pd
import pytest

import dask_mlfs as mlfs
from dask_mlfs.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def news(labels):
    return pd.DataFrame({"text": ["oil fell", "wheat rose"] * 4, "tags": [[n] for n in labels] * 4})


def named(labels, text):
    Path("names").write_text(text)
    data = mlfs.read(news(labels), label_names="names")
    return [data.label_names[at] for at in data.Y.compute().indices[:2]]


@pytest.mark.parametrize(
    ("labels", "text", "expected"),
    [
        (["p1", "p2"], "Fuel,p1\nFood,p2\nSport,p3", ["Fuel", "Food"]),
        (["u:1", "u:2"], "Oil, crude\t<u:1>\nFood\t<u:2>", ["Oil, crude", "Food"]),
        (["p1", "p2"], '"Oil, crude";p1\nFood;p2', ["Oil, crude", "Food"]),
        (["p1", "p2"], "Oil, crude;p1\nFood;p2", ["Oil, crude", "Food"]),
        (["p1", "p2"], "Subject,Key\nFood,p2", ["p1", "Food"]),
        (["oil", "wheat"], "oil,oil\nCereals,wheat", ["oil", "Cereals"]),
        (["oil", "wheat"], "oil,oil\nwheat,wheat", ["oil", "wheat"]),
        (["oil", "wheat"], "oil,c1\nwheat,c2", ["c1", "c2"]),
        (["1", "2"], "name,id\n2,1\n1,2", ["2", "1"]),
        (["p1", "p2"], "Name,note,ID\nFuel,,p1\nFood,,p2", ["Fuel", "Food"]),
        (["Fuel", "Food"], "id,name\np1,Fuel\np2,Food", ["Fuel", "Food"]),
    ],
)
def test_the_labels_or_a_header_tell(labels, text, expected):
    assert named(labels, text) == expected


@pytest.mark.parametrize(
    ("labels", "text", "cause"),
    [
        (["1", "2"], "2,1\n1,2", "in both its columns. Give it the header id,name or name,id"),
        (["oil", "wheat"], "oil,Fuel\nFood,wheat", "in both its columns"),
        (["Fuel", "Food"], "p1,Fuel\np2,Food", "may be names already"),
        (["p1", "p2"], "q1,Fuel\nq2,Food", r"no label is in .*\['p1', 'p2'\].*'q1', 'Fuel'"),
    ],
)
def test_they_do_not_tell(labels, text, cause):
    with pytest.raises(mlfs.io.ReadError, match=cause):
        named(labels, text)


@pytest.mark.parametrize("when", ["training", "use"])
@pytest.mark.parametrize("row", ["{id},{name}\n", "{name},{id}\n"])
@pytest.mark.parametrize("ids", [["p1", "p2"], ["oil", "wheat"]])
def test_a_model_gets_its_names_once(ids, row, when, capsys):
    def run(command):
        capsys.readouterr()
        assert main([*command.split(), "--json", "--label-names", "names"]) == 0
        return json.loads(capsys.readouterr().out)

    news(ids).to_json("news.jsonl", orient="records", lines=True)
    rows = row.format(id=ids[0], name="Fuel") + row.format(id=ids[1], name="Food")
    Path("names").write_text(rows)
    data = mlfs.read("news.jsonl", label_names="names" if when == "training" else None)
    mlfs.save_model(mlfs.train(data, mlfs.LinearClassifier()), "m.mlfs")
    found = run("evaluate m.mlfs news.jsonl")["labels"]
    assert {each["label"]: each["f1"] for each in found} == {"Fuel": 1, "Food": 1}
    if ids != ["p1", "p2"]:  # With no labelled data, words for ids need a header.
        Path("names").write_text(row.format(id="id", name="name") + rows)
    assert [each["labels"] for each in run("predict m.mlfs news.jsonl")[:2]] == [["Fuel"], ["Food"]]


def test_names_of_a_model_or_a_corpus_are_not_turned_back_into_ids():
    Path("names").write_text("oil,Fuel\nwheat,Food")
    data = mlfs.read(news(["oil", "wheat"]), label_names="names")
    mlfs.write(mlfs.vectorize(data), "corpus")
    with pytest.raises(mlfs.io.ReadError, match="may be names already"):
        mlfs.read("corpus", label_names="names")
    with pytest.raises(mlfs.io.ReadError, match="may be names already"):
        mlfs.rename_labels(mlfs.train(data, mlfs.LinearClassifier()), "names")

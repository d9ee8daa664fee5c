import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import dask_mlfs as mlfs
from dask_mlfs.cli import main
from dask_mlfs.selection._methods import METHODS


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in arguments else out

    return run


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dask_mlfs", "select", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "numpy" not in result.stderr
    assert all(method in result.stdout for method in METHODS)


def test_verbs_ask_the_package_only_for_names_that_it_can_load():
    """A subpackage that is not among them is there only if something has imported it already."""
    sources = [path.read_text("utf-8") for path in Path(mlfs.cli.__file__).parent.glob("*.py")]
    asked = {name for source in sources for name in re.findall(r"(?<![\w`])mlfs\.(\w+)", source)}
    assert "read" in asked
    assert asked <= set(mlfs.__all__)


def test_a_run_on_threads_does_not_import_distributed(tmp_path):
    table, model = tmp_path / "table.csv", tmp_path / "model"
    table.write_text("text,labels\n" + "oil rose,fuel\nwheat fell,grain\n" * 5)
    commands = [["train", table, "-o", model], ["predict", model, table], ["select", "demo"]]
    script = f"""
import sys
from dask_mlfs.cli import main
assert not any(map(main, {[list(map(str, each)) for each in commands]}))
assert "distributed" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)


@pytest.mark.slow
def test_compiling_is_announced_on_the_first_run_alone(tmp_path):
    script = "from dask_mlfs._core.arrays.hashing import hash_positions; hash_positions(0, 3, 0)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True).stderr
        for _ in range(2)
    )
    assert first.count(b"Compiling dask-mlfs") == 1
    assert second == b""


def test_select_gives_what_python_gives(run):
    data = mlfs.datasets.make_text(vectorized=True)
    expected = mlfs.DMMCEFS(n_features_to_select=9, random_state=4).fit(data.X, data.Y)
    features = run("select", "demo", "-k", 9, "--seed", 4, "--json")["features"]
    assert [each["index"] for each in features] == expected.ranking_.argsort()[:9].tolist()
    lines = run("select", "demo", "-k", 9, "--seed", 4).splitlines()
    assert [line.split()[2] for line in lines[1:]] == [each["name"] for each in features]


@pytest.mark.slow
def test_every_scheduler_gives_one_answer(run, cluster):
    places = [
        ["--workers", 1],
        ["--memory-limit", "1GB"],
        ["--scheduler", cluster.scheduler_address],
    ]
    assert len({run("select", "demo", "-k", 20, *place) for place in places}) == 1


def test_bibtex(run, real_data):
    path = real_data / "mulan/bibtex/bibtex-train.arff"
    facts = run("describe", path, "--json")
    assert [facts[key] for key in ("n_samples", "n_features", "n_labels")] == [4880, 1836, 159]
    assert facts["cardinality"] == sum(facts["label_counts"].values()) / 4880
    features = run("select", path, "-k", 200, "--json")["features"]
    assert [each["rank"] for each in features] == list(range(1, 201))
    assert "TAG_ontology" in next(each for each in features if each["name"] == "ontology")["labels"]


def test_control_characters_in_names_stay_text(run, tmp_path):
    path = tmp_path / "odd.arff"
    path.write_text(
        "@relation 'r: -C 1'\n@attribute y {0,1}\n@attribute '\x1b[2J' real\n@data\n1,1\n0,0"
    )
    assert r"\x1b[2J" in run("select", path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.arff"], "missing.arff"),
        (["demo", "-k", 9999], "is 9999, but X has only"),
        (["demo", "--method", "best"], "method must be one of 'dmmc'"),
        (["demo", "--scheduler", "gpu"], "Unknown scheduler 'gpu'"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, message):
    said = run("select", *arguments, status=1).splitlines()
    [line] = [line for line in said if not line.startswith("Read ")]
    assert message in line


@pytest.fixture
def news(tmp_path):
    """Generated documents as a CSV file."""
    data = mlfs.datasets.make_text(600)
    tags = ["|".join(np.compress(row, data.label_names)) for row in data.Y.compute().toarray()]
    pd.DataFrame({"text": data.X.compute(), "labels": tags}).to_csv(
        tmp_path / "news.csv", index=False
    )
    return [tmp_path / "news.csv", "--text", "text", "--labels", "labels"]


def test_a_prepared_corpus_gives_what_its_source_gives(run, news, tmp_path):
    terms = ["--ngrams", "1-2", "--min-df", 3, "--stop-words", "english"]
    run("prepare", *news, *terms, "-o", tmp_path / "corpus")
    assert run("select", tmp_path / "corpus", "-k", 30) == run("select", *news, *terms, "-k", 30)
    assert "exists" in run("prepare", *news, "-o", tmp_path / "corpus", status=1)
    assert "raw text" in run("select", tmp_path / "corpus", "--min-df", 2, status=1)


@pytest.mark.parametrize("name", ["reduced", "reduced.arff", "reduced.libsvm.gz"])
def test_transform_writes_the_selected_columns(run, news, tmp_path, name):
    run("select", *news, "-k", 7, "-o", tmp_path / "terms.csv")
    run("transform", *news, "-k", 7, "-o", tmp_path / name)
    counter = CountVectorizer(vocabulary=sorted(pd.read_csv(tmp_path / "terms.csv")["name"]))
    expected = counter.transform(pd.read_csv(news[0])["text"])
    assert (mlfs.read(tmp_path / name).X.compute() != expected).nnz == 0


def test_modapte(run, real_data):
    source = [real_data / "text/modapte.csv.gz", "--text", "text", "--labels", "labels"]
    names = [each["name"] for each in run("select", *source, "-k", 500, "--json")["features"]]
    assert len(set(names)) == 500
    assert {"wheat", "coffee", "cts"} <= set(names[:50])

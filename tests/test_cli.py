import json
import subprocess
import sys

import pytest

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


def test_select_gives_what_python_gives(run):
    data = mlfs.datasets.make_text(vectorized=True)
    expected = mlfs.DMMCEFS(n_features_to_select=9, random_state=4).fit(data.X, data.Y)
    features = run("select", "demo", "-k", 9, "--seed", 4, "--json")["features"]
    assert [each["index"] for each in features] == expected.ranking_.argsort()[:9].tolist()
    lines = run("select", "demo", "-k", 9, "--seed", 4).splitlines()
    assert [line.split()[2] for line in lines[1:]] == [each["name"] for each in features]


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
    [line] = run("select", *arguments, status=1).splitlines()
    assert message in line

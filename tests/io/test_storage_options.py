"""`storage_options` reaches the file system."""

import io
import json

import fsspec
import numpy as np
import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from scipy.sparse import csr_array, save_npz

import dask_mlfs as mlfs
from dask_mlfs.cli import main

OPTIONS = {"storage_options": {"token": "open"}}
BOTH = {"locked": {"token": "open"}, "vault": {"pin": 7}}
NEWS = pd.DataFrame({"text": ["oil fell", "wheat rose"] * 3, "tags": ["fuel", "food"] * 3})


class Locked(MemoryFileSystem):
    """It takes its own options, and no others."""

    protocol = "locked"
    needed = (("token", "open"),)

    def __init__(self, **options):
        if options != dict(self.needed):
            raise PermissionError(f"{self.protocol} got {options}")
        super().__init__()

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix(f"{cls.protocol}://"))


class Vault(Locked):
    protocol = "vault"
    needed = (("pin", 7),)


@pytest.fixture(autouse=True)
def bucket():
    fsspec.register_implementation("locked", Locked, clobber=True)
    fsspec.register_implementation("vault", Vault, clobber=True)
    fs = Locked(token="open")
    fs.mkdir("bucket")
    fs.pipe("bucket/news.csv", NEWS.to_csv(index=False).encode())
    yield fs
    fs.rm("bucket", recursive=True)


@pytest.mark.parametrize("path", ["bucket/news.csv", "bucket/*.csv", "bucket"])
def test_reading(path):
    assert mlfs.read(f"locked://{path}", **OPTIONS).X.compute().tolist() == NEWS["text"].tolist()
    with pytest.raises(PermissionError):
        mlfs.read(f"locked://{path}")


@pytest.mark.parametrize("name", ["terms", "terms.arff", "terms.svm"])
def test_writing(name):
    data = mlfs.vectorize(mlfs.read(NEWS))
    mlfs.write(data, f"locked://bucket/{name}", **OPTIONS)
    again = mlfs.read(f"locked://bucket/{name}", **OPTIONS)
    assert not (again.X.compute() != data.X.compute()).sum()


def test_models_from_python_and_the_command_line(tmp_path):
    news, path = "locked://bucket/news.csv", "locked://bucket/model.mlfs"
    mlfs.save_model(mlfs.train(mlfs.read(NEWS), mlfs.LinearClassifier()), path, **OPTIONS)
    assert mlfs.load_model(path, **OPTIONS)[-1].label_names_.tolist() == ["food", "fuel"]
    options = ["--storage-options", '{"token": "open"}', "-o", str(tmp_path / "tags.csv")]
    assert main(["predict", path, news, *options]) == 0
    assert pd.read_csv(tmp_path / "tags.csv")["labels"].equals(NEWS["tags"])


def run(command, storage_options):
    return main([*command.split(), "--storage-options", json.dumps(storage_options)])


@pytest.fixture(params=["locked", "vault", "local"])
def elsewhere(request, tmp_path):
    """A folder for the files other than the data, and the options for both."""
    if request.param == "vault":
        return "vault://bucket", BOTH
    folder = "locked://bucket" if request.param == "locked" else str(tmp_path)
    return folder, {"token": "open"}


def stored(url, storage_options):
    fs, path = mlfs.io.locate(url, storage_options)
    return fs.cat_file(path)


def store(url, content, storage_options):
    fs, path = mlfs.io.locate(url, storage_options)
    fs.pipe_file(path, content)


def test_every_verb_writes(elsewhere, capsys):
    folder, options = elsewhere
    news, model = "locked://bucket/news.csv", f"{folder}/tagger.mlfs"
    for command in (
        f"train {news} -o {model}",
        f"predict {model} {news} -o {folder}/tags.csv",
        f"evaluate {model} {news} --per-label -o {folder}/quality.csv",
        f"keywords {model} -o {folder}/keywords.csv",
        f"prepare {news} -o {folder}/corpus",
        f"select {folder}/corpus -k 4 --method chi2 -o {folder}/selector.mlfs",
        f"select {news} -k 4 --method chi2 -o {folder}/terms.csv "
        f"--report {folder}/terms.html --no-quality",
        f"transform {news} --model {folder}/selector.mlfs -o {folder}/terms.arff",
        f"compare {news} -k 4 --method chi2 --classifier nb --baselines all --folds 2 "
        f"-o {folder}/methods.csv --report {folder}/methods.html",
    ):
        assert run(command, options) == 0, capsys.readouterr().err

    def table(name):
        return pd.read_csv(io.BytesIO(stored(f"{folder}/{name}.csv", options)))

    terms = {"oil", "fell", "wheat", "rose"}
    assert table("tags")["labels"].equals(NEWS["tags"])
    assert table("quality")["f1"].tolist() == [1, 1]
    assert set(table("keywords")["label"]) == {"food", "fuel"}
    assert set(table("terms")["name"]) == terms
    assert set(table("methods")["method"]) == {"chi2", "all"}
    assert set(mlfs.read(f"{folder}/terms.arff", storage_options=options).feature_names) == terms
    assert b"Features selected from news.csv" in stored(f"{folder}/terms.html", options)
    assert b"Methods compared on news.csv" in stored(f"{folder}/methods.html", options)
    assert run(f"train {news} -o {model}", options) == 1
    assert "tagger.mlfs exists" in capsys.readouterr().err


def test_lists_of_words_and_names(elsewhere, capsys):
    folder, options = elsewhere
    files = {"stop-words": b"fell", "include": b"rose", "exclude": b"wheat"}
    files["label-names"] = b"fuel,Energy"
    for name, content in files.items():
        store(f"{folder}/{name}", content, options)
    flags = " ".join(f"--{name} {folder}/{name}" for name in files)
    assert run(f"select locked://bucket/news.csv -k 2 --method chi2 --json {flags}", options) == 0
    printed = capsys.readouterr()
    assert [row["name"] for row in json.loads(printed.out)["features"]] == ["rose", "oil"]
    assert "Energy (3)" in printed.err


def test_labels_in_another_file(elsewhere, bucket):
    folder, options = elsewhere
    header = "@relation r\n@attribute x numeric\n@attribute y {0,1}\n@data\n"
    bucket.pipe("bucket/rows.arff", f"{header}5,1\n6,0\n".encode())
    store(f"{folder}/tags.xml", b'<labels><label name="y"/></labels>', options)
    for url, matrix in (("locked://bucket/x.npz", [[5], [6]]), (f"{folder}/y.npz", [[1], [0]])):
        save_npz(content := io.BytesIO(), csr_array(np.array(matrix)))
        store(url, content.getvalue(), options)
    for rows, labels in (("rows.arff", "tags.xml"), ("x.npz", "y.npz")):
        data = mlfs.read(
            f"locked://bucket/{rows}", labels=f"{folder}/{labels}", storage_options=options
        )
        assert data.Y.compute().toarray().tolist() == [[1], [0]]


def test_names_for_a_frame(bucket):
    bucket.pipe("bucket/names.csv", b"fuel,Energy")
    data = mlfs.read(NEWS, label_names="locked://bucket/names.csv", **OPTIONS)
    assert data.label_names == ["food", "Energy"]


def test_a_chain_gets_the_options_of_its_own_protocols(bucket):
    NEWS.to_csv(
        packed := io.BytesIO(), compression={"method": "zip", "archive_name": "a.csv"}, index=False
    )
    bucket.pipe("bucket/all.zip", packed.getvalue())
    data = mlfs.read("zip://a.csv::locked://bucket/all.zip", storage_options=BOTH)
    assert data.X.compute().tolist() == NEWS["text"].tolist()


def test_options_for_no_protocol_in_particular_are_refused_among_several(bucket, capsys):
    advice = 'gets token. Write {"locked": {...}, "vault": {...}}'
    assert run("train locked://bucket/news.csv -o vault://bucket/m.mlfs", {"token": "open"}) == 1
    assert advice in capsys.readouterr().err
    with pytest.raises(ValueError, match="several protocols"):
        mlfs.read("locked://bucket/news.csv", label_names="vault://bucket/names.csv", **OPTIONS)
    assert bucket.ls("bucket", detail=False) == ["/bucket/news.csv"]


def test_options_must_be_an_object(capsys):
    with pytest.raises(SystemExit):
        run("describe demo", ["token"])
    assert "--storage-options: invalid json_object" in capsys.readouterr().err

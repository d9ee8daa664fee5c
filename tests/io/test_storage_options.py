"""`storage_options` reaches the file system."""

import fsspec
import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import dask_mlfs as mlfs
from dask_mlfs.cli import main

OPTIONS = {"storage_options": {"token": "open"}}
NEWS = pd.DataFrame({"text": ["oil fell", "wheat rose"] * 3, "tags": ["fuel", "food"] * 3})


class Locked(MemoryFileSystem):
    protocol = "locked"

    def __init__(self, token=None, **options):
        if token != "open":
            raise PermissionError("no token")
        super().__init__(**options)

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("locked://"))


@pytest.fixture(autouse=True)
def bucket():
    fsspec.register_implementation("locked", Locked, clobber=True)
    fs = Locked("open")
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

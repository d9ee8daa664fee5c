import socket
import threading
from contextlib import ExitStack
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import dask_mlfs as mlfs
from dask_mlfs.io._readers.mulan import fetch

SETS = ["bibtex", "corel5k", "emotions", "enron", "medical", "scene", "tmc2007", "yeast"]


@pytest.fixture(autouse=True)
def unreachable_mirror(tmp_path, monkeypatch):
    """No test here can reach beyond this machine."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DASK_MLFS_MULAN_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("DASK_MLFS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("DASK_MLFS_DATA", raising=False)
        yield


@pytest.fixture
def serve(monkeypatch):
    """Makes a folder the mirror, and gives the list of paths that are asked of it."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    def serve(folder):
        server = stack.enter_context(
            HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        monkeypatch.setenv("DASK_MLFS_MULAN_URL", f"http://127.0.0.1:{server.server_port}/")
        return requests

    with ExitStack() as stack:
        yield serve


@pytest.mark.parametrize("name", ["bibtex.arff", "bibtex-", "bibtex-dev", "./bibtex", ""])
def test_other_names_are_not_sets(name):
    assert fetch(name) is None


@pytest.mark.parametrize("name", SETS)
def test_each_set_downloads_once_and_matches_its_checksums(real_data, serve, name):
    requests = serve(real_data / "mulan")
    train, test = fetch(name)
    assert (fetch(f"{name}-train"), fetch(f"{name}-test")) == ([train], [test])
    assert "train" in train.name
    assert len(requests) == 3


def test_a_downloaded_part_has_its_labels(real_data, serve):
    serve(real_data / "mulan")
    assert mlfs.read(fetch("emotions-test")).Y.shape == (202, 6)


def test_the_data_folder_needs_no_download(real_data, monkeypatch):
    monkeypatch.setenv("DASK_MLFS_DATA", str(real_data))
    assert fetch("Corel5k-test") == [real_data / "mulan/corel5k/Corel5k-test-sparse.arff"]


def test_a_bad_checksum_is_refused_and_not_kept(tmp_path, serve):
    (tmp_path / "yeast").mkdir()
    (tmp_path / "yeast/yeast.xml").write_text("<labels/>")
    serve(tmp_path)
    with pytest.raises(OSError, match=r"cannot download .*yeast\.xml: SHA256"):
        fetch("yeast")
    assert not list((tmp_path / "cache/mulan/yeast").iterdir())


def test_an_unreachable_server_gives_the_ways_round_it():
    with pytest.raises(OSError, match=r"(?s)cannot download http://127\.0\.0\.1.*DASK_MLFS_DATA"):
        fetch("yeast")

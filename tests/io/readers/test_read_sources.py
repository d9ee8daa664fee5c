"""Where files are, how they are packed and how they are cut."""

import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import dask
import fsspec
import pytest

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

HEADER = "@relation 'r: -C 1'\n@attribute y {0,1}\n@attribute a real\n@attribute b real\n@data\n"
TEXT = HEADER + "".join(f"{{0 {row % 2},2 {row}}}\n" for row in range(40))
EXPECTED = [[0, row] for row in range(40)], [[row % 2] for row in range(40)]


def compressed(folder, suffix):
    path = folder / f"data.arff.{suffix}"
    with fsspec.open(path, "wt", compression="infer") as stream:
        stream.write(TEXT)
    return path


@pytest.mark.parametrize("block_size", [1, 10, 11, 64, "1 MB"])
def test_blocks_do_not_change_the_rows(write, load, block_size):
    assert load(write(TEXT), block_size=block_size) == EXPECTED


def test_a_small_file_is_not_needed_again(write):
    path = write(TEXT)
    data = mlfs.read(path, block_size=100)
    path.unlink()
    assert data.X.numblocks[0] > 1
    assert data.X.chunks[0] == data.Y.chunks[0]
    assert data.X.compute().shape == data.X.shape == (40, 2)


@pytest.mark.parametrize("block_size", [10, 100])
def test_each_block_is_parsed_once(write, block_size):
    keys = []
    with dask.callbacks.Callback(pretask=lambda key, *_: keys.append(str(key))):
        data = mlfs.read(write(TEXT), block_size=block_size)
        assert sum(key.startswith("parse") for key in keys) >= data.X.numblocks[0] > 1
        keys.clear()
        dask.compute(data.X, data.Y)
    assert not any(key.startswith("parse") for key in keys)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed(tmp_path, load, suffix):
    assert load(compressed(tmp_path, suffix), block_size=64) == EXPECTED


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data[::-1]])
def test_damaged_compression(tmp_path, suffix, damage):
    path = compressed(tmp_path, suffix)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ReadError, match="damaged or cut short"):
        mlfs.read(path)


def test_an_archive_of_several_files_needs_a_member(tmp_path, load):
    path = tmp_path / "set.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("set-train.arff", TEXT.replace("-C 1", ""))
        archive.writestr("set.xml", "<labels><label name='y'/></labels>")
    with pytest.raises(ReadError, match="2 members; name one as zip://MEMBER::"):
        mlfs.read(path)
    assert load(f"zip://set-train.arff::{path}") == EXPECTED


def test_folders_globs_and_lists_are_aligned_by_name(write, tmp_path, load):
    swapped = "@relation 'r: -C -1'\n@attribute b real\n@attribute a real\n@attribute y {1,0}\n"
    paths = [
        write(TEXT, "[0].arff"),
        write(HEADER, "b.arff"),
        write(swapped + "@data\n5,6,1", "c.arff"),
    ]
    write("notes", "README")
    for source in (paths, tmp_path, f"{tmp_path}/*"):
        assert load(source) == (
            [*EXPECTED[0], [6, 5]],
            [*EXPECTED[1], [1]],
        )


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (HEADER.replace("b real", "c real"), "other.arff: feature 'b' of .*data.arff is missing"),
        (HEADER.replace("@data", "@attribute c real\n@data"), "feature 'c' is not in .*data.arff"),
        (HEADER.replace("y {", "z {"), "label 'y' of .*data.arff is missing"),
    ],
)
def test_files_with_other_columns_are_refused(write, header, message):
    with pytest.raises(ReadError, match=message):
        mlfs.read([write(TEXT), write(header, "other.arff")])


@pytest.mark.parametrize("name", ["absent.arff", "*.arff", ""])
def test_nothing_to_read(write, tmp_path, name):
    write("notes", "README")
    with pytest.raises(FileNotFoundError, match=tmp_path.name):
        mlfs.read(tmp_path / name)


def test_over_http(write, tmp_path, load):
    write(TEXT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert load(f"http://127.0.0.1:{server.server_port}/data.arff") == EXPECTED
        finally:
            server.shutdown()


@pytest.mark.usefixtures("client")
def test_on_a_cluster(write, tmp_path, load):
    options = {"block_size": 100}
    assert load(compressed(tmp_path, "gz"), **options) == EXPECTED
    with pytest.raises(ReadError, match="line 46: the row has no closing brace"):
        load(write(TEXT + "{0 1"), **options)

"""Layouts that other programs write."""

import json
import tarfile

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from scipy.sparse import csr_array, save_npz
from test_tables import CLEAN, DOCUMENTS, labelled

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

X, Y = [[1.5, 0], [0, 2], [3, 4]], [[1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize("block_size", [64, None])
def test_stray_quotes_in_tsv_join_no_rows(write, block_size):
    texts = ['"an opening quote', "nothing", 'a screen of 15"']
    path = write("".join(f"a|b\t{text}\n" for text in texts), "t.tsv")
    assert [text for text, _ in labelled(path, text=1, labels=0, block_size=block_size)] == texts


@pytest.mark.parametrize(
    ("cell", "text"), [('"So he said', '"So he said'), ('"a\n""b"""', 'a\n"b"')]
)
def test_the_first_quote_of_tsv_may_come_late(write, cell, text):
    content = "text\tlabels\n" + f"{'word ' * 200}\ta|b\n" * 1100 + f"{cell}\ta\nlast\tb\n"
    assert labelled(write(content, "t.tsv"))[-2:] == [(text, ["a"]), ("last", ["b"])]


def test_tsv_with_every_cell_in_quotes(write):
    content = "".join('"' + line.replace(",", '"\t"') + '"\n' for line in CLEAN.splitlines())
    assert labelled(write(content, "t.tsv")) == DOCUMENTS


def test_a_lone_cr_is_blamed_on_its_own_line(write):
    with pytest.raises(ReadError, match="line 3: a CR stands alone"):
        mlfs.read(write("labels\ttext\na\tone\nb\ttwo\rthree\nc\tfour\n", "t.tsv"))


def test_utf16_is_told_its_option(write):
    with pytest.raises(ReadError, match="--encoding"):
        mlfs.read(write("text\tlabels\r\ncafé\tthé\r\n".encode("utf-16"), "t.txt"))


@pytest.mark.parametrize(("skipped", "options"), [(0, {}), (1, {"text": 0, "labels": 1})])
def test_a_declared_delimiter(write, skipped, options):
    content = "sep=,\r\n" + "".join(CLEAN.splitlines(keepends=True)[skipped:])
    assert labelled(write(content, "t.csv"), **options) == DOCUMENTS


def test_parquet_from_dask_keeps_its_order_and_loses_its_index(tmp_path):
    frame = pd.DataFrame({"size": np.arange(24.0) * 2, "tags": ["a", "b"] * 12})
    dd.from_pandas(frame, npartitions=12).to_parquet(tmp_path)
    data = mlfs.read(tmp_path)
    assert data.feature_names == ["size"]
    assert data.X.compute().ravel().tolist() == frame["size"].tolist()


@pytest.mark.parametrize("pattern", ["", "**/*.parquet"])
def test_partitioned_folders(tmp_path, pattern):
    table = pa.table({"text": ["one", "two", "three"], "label": ["a/b", "c", "c"]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["label"])
    pq.write_to_dataset(table, tmp_path / "_temporary", partition_cols=["label"])
    assert labelled(tmp_path / pattern) == [("one", ["a/b"]), ("two", ["c"]), ("three", ["c"])]
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ReadError, match="Delta"):
        mlfs.read(tmp_path / pattern)


@pytest.mark.parametrize("labels", [[2, 0, 1], [[2], [0], [1]], [[0, 0, 1], [1, 0, 0], [0, 1, 0]]])
def test_hugging_face_class_names(tmp_path, labels):
    listed = isinstance(labels[0], list)
    feature = {"_type": "ClassLabel", "names": ["joy", "mild anger", "fear, dread"]}
    feature = {"_type": "Sequence", "feature": feature} if listed else feature
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    pq.write_table(
        pa.table({"text": list("xyz"), "label": labels}, metadata=metadata), tmp_path / "t.pq"
    )
    assert labelled(tmp_path) == [("x", ["fear, dread"]), ("y", ["joy"]), ("z", ["mild anger"])]


def test_parquet_that_is_compressed_inside(tmp_path):
    table = pa.table(list(map(list, zip(*DOCUMENTS, strict=True))), ["text", "labels"])
    pq.write_table(table, tmp_path / "t.parquet.gz", compression="gzip")
    assert labelled(tmp_path / "t.parquet.gz") == DOCUMENTS


def test_workbooks(tmp_path, write):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in [
        ["Sightings"],
        ["text", "a", "b"],
        ["red fox", 1, True],
        ["blue jay", 0, 0],
        [None, 0, 1],
    ]:
        book.active.append(row)
    notes = book.create_sheet("Notes")
    book.save(path)
    assert labelled(path) == DOCUMENTS
    notes.append(["Read me"])
    book.save(path)
    with pytest.raises(ReadError, match=r"'Sheet', 'Notes'.*--sheet"):
        mlfs.read(path)
    assert labelled(path, sheet="Sheet") == DOCUMENTS
    with pytest.raises(ReadError, match="damaged"):
        mlfs.read(write(path.read_bytes()[:500], "cut.xlsx"))


def test_a_pair_of_scipy_files(tmp_path, load, write):
    features, labels = tmp_path / "X.trn.npz", tmp_path / "Y.trn.npz"
    save_npz(features, csr_array(X))
    save_npz(labels, csr_array(Y).tocoo())
    assert load([features, labels]) == load([labels, features]) == (X, Y)
    assert load(features, labels=labels) == (X, Y)
    assert mlfs.read(features, labels=False).X.shape == (3, 2)
    with pytest.raises(ReadError, match="one of labels"):
        mlfs.read(features)
    with pytest.raises(ReadError, match="damaged"):
        mlfs.read([write(features.read_bytes()[:99], "X.npz"), labels])


def test_a_tar_archive_is_told_the_form_that_works(tmp_path, write):
    with tarfile.open(path := tmp_path / "t.tar.gz", "w:gz") as archive:
        archive.add(write(CLEAN, "t.csv"), "t.csv")
    with pytest.raises(ReadError, match=r"tar://\*\.csv::"):
        mlfs.read(path)
    assert labelled(f"tar://*.csv::{path}") == DOCUMENTS


def test_matlab_structs_for_each_part(tmp_path, load):
    parts = {"train": {"X": X, "Y": Y}, "test": {"X": X[::-1], "Y": Y[::-1]}}
    scipy.io.savemat(path := tmp_path / "t.mat", parts)
    assert (load(path), load(path, split="test")) == ((X, Y), (X[::-1], Y[::-1]))


def test_arff_labels_in_words_and_a_small_c(write, load):
    header = (
        "@relation 'r: -c 2'\n@attribute a {TRUE,FALSE}\n@attribute b {no,yes}\n@attribute x real"
    )
    path = write(f"{header}\n@data\nTRUE,no,5\nFALSE,yes,6\n")
    assert load(path) == ([[5], [6]], [[1, 0], [0, 1]])
    assert mlfs.read(path).label_names == ["a", "b"]

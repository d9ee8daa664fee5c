"""What a table's first rows tell about its columns."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_tables import labelled

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError


def test_row_numbers_and_dates_are_no_features(write):
    rows = [f"{row},2020-01-{row + 1:02},{row % 7},{'ab'[row % 2]}" for row in range(20)]
    with pytest.warns(UserWarning, match="left out: 'row', 'day'"):
        data = mlfs.read(write("\n".join(["row,day,size,tags", *rows]), "t.csv"))
    assert data.feature_names == ["size"]


def test_a_doubtful_comma_names_its_column(write):
    with pytest.raises(ReadError, match="column 'v' has '1,234'"):
        mlfs.read(write("u;v;w;tags\n5;2;7;a\n6;1,234;8;b", "t.csv"))


def test_text_with_numbers_words_and_vectors(write):
    content = "text,year,site,place,tags\nfox,2020,farm,[0.5 2],a\njay,,wood,,b"
    data = mlfs.read(
        write(content, "t.csv"), text="text", features=["year", "site", "place"], missing=-1
    )
    X = data.X.compute()
    assert X["site"].tolist() == ["farm", "wood"]
    assert X["year"].tolist() == [[2020], [-1]]
    assert X["place"].tolist() == [[0.5, 2], [-1, -1]]


@pytest.mark.parametrize("block_size", [1, None])
def test_text_in_a_field_between_blank_lines(write, block_size):
    rows = [{"data": {"text": "fox"}, "tags": ["a"]}, {"data": {"text": "jay"}, "tags": ["b"]}]
    path = write("\n\n".join(map(json.dumps, rows)), "t.jsonl")
    train = mlfs.read(path, text="data.text", block_size=block_size)
    assert labelled(path, like=train, block_size=block_size) == [("fox", ["a"]), ("jay", ["b"])]


def test_several_columns_of_two_classes_are_flags(tmp_path):
    feature = {"_type": "ClassLabel", "names": ["absent", "present"]}
    metadata = {"huggingface": json.dumps({"info": {"features": {"a": feature, "b": feature}}})}
    table = pa.table({"text": ["x", "y"], "a": [1, 0], "b": [1, 1]}, metadata=metadata)
    pq.write_table(table, tmp_path / "t.parquet")
    assert labelled(tmp_path) == [("x", ["a", "b"]), ("y", ["b"])]

"""What the columns and cells of a table become."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

DOCUMENTS = [("red fox", ["a", "b"]), ("blue jay", []), ("", ["b"])]
CLEAN = "text,labels\nred fox,a|b\nblue jay,\n,b\n"
NUMBERS = [[1.5, 2], [0, -3000]], [[1, 0], [0, 1]]


def labelled(source, **options):
    data = mlfs.read(source, **options)
    names = [
        [data.label_names[at] for at in row.nonzero()[0]] for row in data.Y.compute().toarray()
    ]
    return list(zip(data.X.compute().tolist(), names, strict=True))


@pytest.mark.parametrize("block_size", [1, None])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace("a|b", cell) for cell in ("a;b", "a b", '"a, b"', "|a|b|a|", "<a><b>")),
        *(
            CLEAN.replace("a|b", cell)
            for cell in ("\"['a', 'b']\"", "['a' 'b']", '"[""a"",""b""]"')
        ),
        CLEAN.replace(",", ";"),
        CLEAN.replace("a|b", ' "a|b"'),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Sightings,\n\n" + CLEAN.replace("text,labels", " Text ,LABELS"),
        CLEAN.replace("blue", ",\n\n \ntext,labels\nblue") + ",,,\n",
        CLEAN.replace("\n", ",,\n"),
        "id,text,a,b\n1,red fox,TRUE,True\n2,blue jay,FALSE,false\n3,,FALSE,TRUE",
        "text,a,b\nred fox,1,1\nblue jay,,\n,,1",
        "text,a,b\nred fox,1,+1\nblue jay,-1,-1\n,-1,1",
    ],
)
def test_spellings_of_one_table(write, content, block_size):
    assert labelled(write(content, "t.csv"), block_size=block_size) == DOCUMENTS


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("u,v,y1,y2\n1.5,2,1,0\n,-3e3,0,1", {}),
        ("u;v;y1;y2\n1,5; 2;1;0\n?;-3000;0;1", {"labels": "Y*"}),
        ("u;v;y1;y2\n1,5;2;1;0\n0;-3.000;0;1", {"labels": -2, "decimal": ","}),
        (",p,q,u,v\n0,1,0,1.5,2\n1,0,1,NA,-3000", {"labels": ["p", "q"]}),
        ("1.5,2,1,0\n0,-3000,0,1", {"labels": [2, 3]}),
    ],
)
def test_numbers(write, load, content, options):
    assert load(write(content, "t.csv"), **options) == NUMBERS


@pytest.mark.parametrize("block_size", [1, None])
def test_nominal_columns_are_expanded_and_identifiers_left_out(write, block_size):
    rows = "id,ok,size,hue,y\n7,no,2,red,1\n8,yes,3,blue,0\n9,no,4,?,0\n4,no,5,red,1\n5,,6,tan,0"
    with pytest.warns(UserWarning, match="left out: 'id'"):
        data = mlfs.read(write(rows, "t.csv"), labels="y", block_size=block_size)
    assert data.feature_names == ["ok=yes", "size", "hue=blue", "hue=red", "hue=tan"]
    assert data.X.compute()[:3].tolist() == [[0, 2, 0, 1, 0], [1, 3, 1, 0, 0], [0, 4, 0, 0, 0]]
    new = mlfs.read(write("HUE,ok\ntan,yes\npink,zzz", "new.csv"), like=data, fill_absent=True)
    assert new.X.compute().tolist() == [[1, 0, 0, 0, 1], [0, 0, 0, 0, 0]]


def test_labels_are_kept_as_typed(write):
    data = mlfs.read(write("text,labels\na,NA\nb,null\nc,None\nd,007", "t.csv"))
    assert data.label_names == ["007", "NA", "None", "null"]


def test_labels_that_are_nearly_the_same_get_a_warning(write):
    with pytest.warns(UserWarning, match="kept apart: 'Oil', 'oil'"):
        assert mlfs.read(write("text,labels\na,oil\nb,Oil", "t.csv")).label_names == ["Oil", "oil"]


def test_one_separator_serves_all_blocks(write):
    path = write("text,labels\nx,Film Noir\ny,Film|Noir", "t.csv")
    assert labelled(path, block_size=1) == [("x", ["Film Noir"]), ("y", ["Film", "Noir"])]


def test_text_columns_are_joined(write):
    data = mlfs.read(write("k,t,b,tags\n01,x,y,a", "t.csv"), text=["t", "b"], id="k")
    assert (data.X.compute().tolist(), data.ids.compute().tolist()) == (["x\ny"], ["01"])


def test_quotes_in_raw_tsv_are_characters(write):
    path = write('"So" he said\t1\n5" nail\t1,2\n', "t.tsv")
    assert labelled(path, text=0, labels=1) == [('"So" he said', ["1"]), ('5" nail', ["1", "2"])]


def test_another_encoding(write):
    path = write("text\tlabels\ncafé\tthé".encode("utf-16"), "t.txt")
    assert labelled(path, encoding="utf-16") == [("café", ["thé"])]


@pytest.mark.parametrize("block_size", [1, None])
def test_json_keys_may_be_absent_or_change_type(write, block_size):
    rows = [{"text": "x", "labels": ["a"]}, {"text": 5, "labels": "b"}, {}]
    path = write("\n\n".join(map(json.dumps, rows)), "t.jsonl")
    assert labelled(path, block_size=block_size) == [("x", ["a"]), ("5", ["b"]), ("", [])]


@pytest.mark.parametrize("labels", [[[0, 2], [1]], [[1, 0, 1], [0, 1, 0]]])
def test_parquet_lists_of_ints(tmp_path, labels):
    pq.write_table(pa.table({"text": ["x", None], "labels": labels}), tmp_path / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert labelled(tmp_path) == [("x", ["0", "2"]), ("", ["1"])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"text,labels\n", "no row follows the header"),
        (b'text,labels\n"a\nb",x\n"c', "line 4: a quote is not closed"),
        (b'text,labels\n"a,x\n"b",y', "line 2: a quoted cell goes on"),
        (b'text,labels\n"a\nb",x\n\nc,d,e', "line 5: expected 2 cells, but the row has 3"),
        (b"text,labels\na,x\ncaf\xe9,y", "line 3: the text is not UTF-8; pass encoding="),
        (b"text,labels\ra,x\r", "CR alone"),
        (b"text,text,labels\na,b,c", "more than one column is named 'text'"),
        (b"text,labels\na,Film Noir\nb,War", "'Film Noir' may be one label or several"),
        (b"text,labels\na,x|y\nb,x;y", "label_separator="),
        (b"title,body,tags\na b,c d,x", "columns of text are 'title', 'body'.*text="),
        (b"u,p,q\n2,0,1\n3,1,1", "only 0 and 1 are 'p', 'q'. Pass labels="),
        (b"u,tags\n1,a\n\n,\n2,a\n3x,b", "line 6: column 'u' has '3x'"),
        (b"u;tags\n1,234;a\n2;b", "decimals or thousands"),
        (b"1,2,0\n3,4,1", "header=False"),
    ],
)
def test_refusals(write, content, message):
    with pytest.raises(ReadError, match=message):
        mlfs.read(write(content, "t.csv"), block_size=8)


def test_a_fault_beyond_the_sample_has_its_line(write):
    row = json.dumps({"text": "word " * 200, "labels": ["a"]}) + "\n"
    with pytest.raises(ReadError, match="line 1201: not one whole JSON object"):
        mlfs.read(write(row * 1200 + row[:50], "t.jsonl"), block_size="50 kB")


def test_like_matches_by_name(write, load):
    train = mlfs.read(write("u,v,w,tags\n2,3,4,a|c\n2,3,4,b", "train.csv"))
    with pytest.warns(UserWarning, match=r"unknown labels.*'z'"):
        result = load(write("w,extra,u,tags\n7,8,9,c|z", "test.csv"), like=train, fill_absent=True)
    assert result == ([[9, 0, 7]], [[0, 0, 1]])
    with pytest.raises(ReadError, match="no feature matches"):
        mlfs.read(write("p,q\n5,6", "other.csv"), like=train)


@pytest.mark.parametrize("content", ["text\nx\n\ny", "id,text,labels\n1,x,?\n2,,?\n3,y,?"])
def test_rows_to_predict_on(write, content):
    for options in ({"like": mlfs.read(write(CLEAN, "train.csv"))}, {"labels": False}):
        data = mlfs.read(write(content, "new.csv"), **options)
        assert data.X.compute().tolist() == ["x", "", "y"]
        with pytest.raises(ReadError, match="predicted on but not learned from"):
            data.Y.compute()


@pytest.mark.usefixtures("client")
def test_on_a_cluster(write):
    assert labelled(write(CLEAN, "t.csv"), block_size=1) == DOCUMENTS


def after_the_sample(early, late):
    """JSON Lines in which `late` is on line 1101, beyond the first MiB."""
    return (json.dumps(early | {"filler": ["x" * 1000]}) + "\n") * 1100 + json.dumps(late)


@pytest.mark.parametrize("block_size", [2**18, None])
def test_json_keys_that_are_named_may_first_appear_late(write, block_size):
    path = write(after_the_sample({}, {"body": "red fox", "tags": ["a"]}), "data.jsonl")
    rows = labelled(path, text="body", labels="tags", block_size=block_size)
    assert rows == [("", [])] * 1100 + [("red fox", ["a"])]


@pytest.mark.parametrize(
    ("key", "options"), [("text", {}), ("labels", {}), ("c3", {"labels": "c?"})]
)
def test_a_late_json_key_that_would_change_the_columns_is_refused(write, key, options):
    early = {"title": "a long title " * 4} | ({"c1": 1, "c2": 0} if options else {"tags": ["a"]})
    with pytest.raises(ReadError, match=f"line 1101: the key '{key}' is not in the first records"):
        mlfs.read(write(after_the_sample(early, {key: "1"}), "data.jsonl"), **options)


def test_json_keys_may_change_case_between_records(write):
    path = write('{"body": "x", "tags": ["a"]}\n{"Body": "y", "tags ": ["b"]}', "data.jsonl")
    assert labelled(path, text="body", labels="tags") == [("x", ["a"]), ("y", ["b"])]


def test_thousands_of_columns_are_read_like_a_few(write, load):
    rows = [[f"f{at}" for at in range(2500)], [0, 1.5] * 1250, ["", 7] * 1250, [1, "2e1"] * 1250]
    labels = ["tags", "a", "b", "a"]
    content = "\n".join(
        ",".join(map(str, [*row, tag])) for row, tag in zip(rows, labels, strict=True)
    )
    X, _ = load(write(content, "t.csv"), labels="tags")
    assert X == [[0, 1.5] * 1250, [0, 7] * 1250, [1, 20] * 1250]
    with pytest.raises(ReadError, match="line 4: column 'f2499' has '2x'"):
        mlfs.read(write(content.removesuffix("2e1,a") + "2x,a", "t.csv"), labels="tags")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_many_small_files_make_few_chunks(tmp_path, suffix):
    rows = [(f"row {at}", ["ab"[at % 2]]) for at in range(40)]
    for at, (text, [label]) in enumerate(rows):
        path, record = tmp_path / f"{at}.{suffix}", {"text": text, "labels": label}
        path.write_text(f"text,labels\n{text},{label}" if suffix == "csv" else json.dumps(record))
        if suffix == "parquet":
            pq.write_table(pa.Table.from_pylist([record]), path)
    assert labelled(tmp_path) == rows
    assert mlfs.read(tmp_path).X.numblocks == (1,)


@pytest.mark.parametrize(
    ("bad", "message"), [("a,b,c", "expected 2 cells"), ('a,"b', "a quote is not")]
)
def test_a_fault_among_small_files_names_its_own(write, tmp_path, bad, message):
    for at, row in enumerate(["a,b", bad, 'a",b']):
        write(f"text,labels\nx,b\n{row}\n", f"{at}.csv")
    with pytest.raises(ReadError, match=rf"1\.csv, line 3: {message}"):
        mlfs.read(tmp_path)

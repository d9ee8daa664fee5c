"""Labels as people's tools write them give the right names, or an error with the way out."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_tables import labelled

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

NAMES = ["billing", "login", "quality", "shipping"]
ROWS = [["billing", "quality"], ["billing"], ["login"], ["login", "shipping"], ["quality"], []]
ROWS += [["shipping"], ["billing", "quality", "shipping"]]
TEXTS = [f"the text of row {row}" for row in range(len(ROWS))]
EXPECTED = list(zip(TEXTS, ROWS, strict=True))


def as_csv(header, rows):
    csv.writer(text := io.StringIO()).writerows([header, *rows])
    return text.getvalue()


def cells(spell):
    return as_csv(["text", "labels"], [(text, spell(row)) for text, row in EXPECTED])


def objects(row):
    return [{"id": NAMES.index(name), "name": name} for name in row]


def scores(row):
    return {name: float(name in row) for name in NAMES}


SPELLINGS = {
    "angles": lambda row: " ".join(f"<{name}>" for name in row),
    "JSON objects": lambda row: json.dumps(objects(row)),
    "Python objects": lambda row: repr(objects(row)),
    "choices": lambda row: json.dumps({"choices": row}) if len(row) > 1 else "".join(row),
    "scores": lambda row: repr(scores(row)),
    "booleans by name": lambda row: json.dumps({name: name in row for name in NAMES}),
    "NumPy strings": lambda row: f"[{', '.join(f'np.str_({name!r})' for name in row)}]",
    "NumPy array": lambda row: f"array({row!r}, dtype=object)",
    "NumPy print": lambda row: repr(row).replace(",", "\n"),
    "sets": lambda row: repr(set(row)),
    "frozen sets": lambda row: repr(frozenset(row)),
    "tuples": lambda row: repr(tuple(row)),
    "R": lambda row: f"c({json.dumps(row)[1:-1]})",
    "PostgreSQL": lambda row: "{" + ",".join(row) + "}",
    "Spark": lambda row: f"[{', '.join(row)}]",
    "NumPy print of a row": lambda row: repr([row]).replace(",", ""),
    "brackets with bars": lambda row: f"[{'|'.join(row)}]",
    "a bracket each": lambda row: "".join(f"[{name}]" for name in row),
    "escaped angles": lambda row: "".join(f"&lt;{name}&gt;" for name in row),
    "objects with scores": lambda row: json.dumps(
        [{"label": n, "score": s} for n, s in scores(row).items()]
    ),
    "spans": lambda row: json.dumps([[0, 3, name] for name in row]),
    "lines": "\n".join,
    "ideographic commas": "\N{IDEOGRAPHIC COMMA}".join,
    "spaces": " ".join,
}


@pytest.mark.parametrize("block_size", [1, None])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_a_list(write, spelling, block_size):
    assert labelled(write(cells(SPELLINGS[spelling]), "t.csv"), block_size=block_size) == EXPECTED


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet"])
@pytest.mark.parametrize("nest", [objects, scores, lambda row: {"choices": row}])
def test_nested_values(tmp_path, suffix, nest):
    records = [{"text": text, "subjects": nest(row)} for text, row in EXPECTED]
    path = tmp_path / f"t.{suffix}"
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        lines = "\n".join(map(json.dumps, records))
        path.write_text(lines if suffix == "jsonl" else json.dumps(records, indent=1))
    assert labelled(path) == EXPECTED


def test_a_field_picks_among_several_names(write):
    content = cells(lambda row: json.dumps([{"uri": f"x:{name}", "name": name} for name in row]))
    path = write(content, "t.csv")
    with pytest.raises(ReadError, match=r"line 2: .*'uri', 'name'.*COLUMN\.name"):
        mlfs.read(path)
    assert labelled(path, labels="labels.name") == EXPECTED


@pytest.mark.parametrize(
    "spell",
    [
        lambda flags: f"[{', '.join(f'np.int64({flag:d})' for flag in flags)}]",
        repr,
        lambda flags: ",".join(f"{flag:d}" for flag in flags),
        lambda flags: repr([2 * flag - 1 for flag in flags]),
        lambda flags: "{" + ",".join("ft"[flag] for flag in flags) + "}",
        lambda flags: f"c({', '.join(str(flag).upper() for flag in flags)})",
        lambda flags: f"tensor({list(map(float, flags))})",
        lambda flags: f"[{' '.join(f'{flag!s:>5}' for flag in flags)}]",
        lambda flags: f"[{' '.join(f'{flag:d}.' for flag in flags)}]",
    ],
)
def test_lists_of_flags_mark_positions(write, spell):
    path = write(cells(lambda row: spell([name in row for name in [*NAMES, "unused"]])), "t.csv")
    assert mlfs.read(path).label_names == list("01234")
    assert [row for _, row in labelled(path)] == [[str(NAMES.index(n)) for n in r] for r in ROWS]


@pytest.mark.parametrize("mark", ["#", "/", " + ", "::", ";#"])
def test_combinations_are_not_taken_for_labels(write, mark):
    path = write(cells(mark.join), "t.csv")
    with pytest.raises(ReadError, match="label_separator="):
        mlfs.read(path)
    assert labelled(path, label_separator=mark) == EXPECTED


@pytest.mark.parametrize("quote", ['"', ""])
def test_a_comma_in_brackets_or_quotes_is_part_of_the_name(write, quote):
    name = "Payments (card, cash)"
    content = cells(lambda row: ", ".join(row).replace("billing", quote + name + quote))
    assert mlfs.read(write(content, "t.csv")).label_names == [name, *NAMES[1:]]


def test_marks_in_a_few_names_are_no_fault(write):
    names = ["c#", "tcp/ip", "tcp", "ip", "R&D", "Film Noir", "Children's", *"defgh"]
    content = as_csv(["text", "labels"], [(name, f"{name}|all") for name in names])
    assert mlfs.read(write(content, "t.csv")).label_names == sorted([*names, "all"])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["billing issue", "billing question", "login issue"], "one label or several"),
        (["Action & Adventure", "Action", "Adventure"], "leave '&'"),
        (["Debt, credit, or other", "Mortgage"], "leave 'or other'"),
        (["a|(b", "a"], "unpaired bracket"),
        (["0", "0.25", "1"], "scores such as 0.25"),
        (["[0.2, 0.8]", "[1, 0]"], "scores such as 0.2"),
        (["{'a': 0.5, 'b': 1}"], "not 0 and 1"),
        (["{'a': 'n/a', 'b': 1}"], "not 0 and 1"),
        (["[('a', 0.9)]"], "not 0 and 1"),
        (["[{'label': 'a', 'score': 0.9}]"], "not 0 and 1"),
        (["['a', 'b"], "line 2: .*not a whole list"),
        (["[1, 0, 1]", "[0, 1]"], "differ in length"),
        (["['a', ..., 'z']"], "left out when it was printed"),
    ],
)
def test_refusals(write, column, message):
    with pytest.raises(ReadError, match=message):
        mlfs.read(write(as_csv(["text", "labels"], enumerate(column)), "t.csv"), text="text")


def test_known_labels_settle_what_a_test_file_leaves_open(write):
    train = mlfs.read(write("text,labels\na,Film Noir|War\nb,Western", "train.csv"))
    test = write("text,labels\nc,Film Noir\nd,War", "test.csv")
    assert labelled(test, like=train) == [("c", ["Film Noir"]), ("d", ["War"])]


def test_composed_and_decomposed_accents_are_one_label(write):
    content = "text,labels\na,caf\u00e9\nb,cafe\u0301"
    assert mlfs.read(write(content, "t.csv")).label_names == ["caf\u00e9"]


def test_codes_in_lists_stay_as_typed(write):
    content = as_csv(
        ["text", "labels"], enumerate(["[401.90, 250.00]", "[V10.3, 250.00]", "[038.9]"])
    )
    assert mlfs.read(write(content, "t.csv")).label_names == ["038.9", "250.00", "401.90", "V10.3"]


def test_items_that_are_several_labels(write):
    path = write(cells(lambda row: json.dumps(["|".join(row)])), "t.csv")
    with pytest.raises(ReadError, match="label_separator="):
        mlfs.read(path)
    assert labelled(path, label_separator="|") == EXPECTED


def test_label_studio_s_own_export(write):
    def results(row):
        return [{"result": [{"type": "choices", "value": {"choices": row}}]}]

    tasks = [{"data": {"text": text}, "annotations": results(row)} for text, row in EXPECTED]
    path = write(json.dumps(tasks), "t.json")
    assert labelled(path, text="data.text", labels="annotations.result.value.choices") == EXPECTED


def test_rejected_answers_are_no_labels(write):
    rows = [{"text": "a", "label": name, "answer": "reject"} for name in NAMES]
    with pytest.raises(ReadError, match="'reject'"):
        mlfs.read(write("\n".join(map(json.dumps, rows)), "t.jsonl"))


def test_slots(write):
    rows = [[text, *row, "", "", ""][:4] for text, row in EXPECTED]
    path = write(as_csv(["text", "tag1", "tag2", "tag3"], rows), "t.csv")
    assert labelled(path, labels="tag*") == EXPECTED


@pytest.mark.parametrize(("yes", "no"), [("x", ""), ("\N{CHECK MARK}", ""), ("Y", "N"), ("t", "f")])
def test_ticks(write, yes, no):
    rows = [[text, *(yes if name in row else no for name in NAMES)] for text, row in EXPECTED]
    assert labelled(write(as_csv(["text", *NAMES], rows), "t.csv")) == EXPECTED


@pytest.mark.parametrize("values", [("2", "3"), ("present", "absent"), ("", "ja")])
def test_columns_of_other_values_are_not_slots(write, values):
    rows = [[text, *(values[name in row] for name in NAMES)] for text, row in EXPECTED]
    with pytest.raises(ReadError, match="holds 0 and 1"):
        mlfs.read(write(as_csv(["text", *NAMES], rows), "t.csv"), labels=NAMES)


@pytest.mark.parametrize("block_size", [1, None])
def test_a_row_for_each_tag(write, block_size):
    rows = [(TEXTS.index(text), text, name) for name in NAMES for text, r in EXPECTED if name in r]
    path = write(as_csv(["id", "text", "tag"], rows), "t.csv")
    with pytest.raises(ReadError, match=r"texts repeat.*--id"):
        mlfs.read(path, block_size=block_size)
    gathered = labelled(path, id="id", block_size=block_size)
    assert sorted(gathered) == [(text, row) for text, row in EXPECTED if row]
    ids = mlfs.read(path, id="id", block_size=block_size).ids.compute()
    assert [TEXTS[int(each)] for each in ids] == [text for text, _ in gathered]
    assert len(labelled(path, label_separator="")) == len(rows)


@pytest.mark.parametrize("between", [", ", ","])
def test_fasttext_with_commas(write, between):
    lines = [f"{between.join(f'__label__{name}' for name in row)} {text}" for text, row in EXPECTED]
    assert labelled(write("\n".join(lines), "t.txt")) == EXPECTED

"""Which columns hold the labels, and whether they name them or flag them."""

import os
from numbers import Integral

import pyarrow as pa

from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.columns import (
    LABEL_NAMES,
    RARER_LABEL_NAMES,
    Mismatch,
    as_list,
    fold,
    is_id_name,
    is_number,
    select_with_field,
    show,
)
from dask_mlfs.io._readers.tables.profile import NUMERIC, Content, holds_text


def named_labels(
    names: list[str], options: Options, taken: set[str]
) -> tuple[list[str], str | None]:
    """The columns that `labels=` means, and the field that it names in them, as in genres.name."""
    if options.labels is None and options.usual_labels:
        found, field = named_labels(names, options._replace(labels=options.usual_labels), taken)
        # A number that meant the labels in a file with no header means nothing under a header.
        is_known = all(name in options.usual_labels or field for name in found)
        return (found, field) if is_known and taken.isdisjoint(found) else ([], None)
    labels = options.labels
    if isinstance(labels, os.PathLike):
        raise Mismatch("a Mulan XML file names ARFF's labels; for a table, name the columns")
    # Beside text that is given by number, a number is a column too. Otherwise it is a count.
    by_number = any(map(is_number, as_list(options.text)))
    if isinstance(labels, int | Integral) and not (by_number and labels >= 0):
        count = int(labels)
        if not 0 < abs(count) < len(names):
            raise Mismatch(f"a label count of {count} does not split the columns {show(names)}")
        return (names[:count] if count > 0 else names[count:]), None
    try:
        return select_with_field(names, labels, "labels=")
    except Mismatch:
        if options.needs_labels:
            raise
        return [], None


def require_no_rejected(columns: dict[str, pa.Array], labels: list[str]) -> None:
    """In Prodigy's files, a row may say that its label is wrong."""
    if labels != ["label"] or "answer" not in columns or pa.types.is_nested(columns["label"].type):
        return
    rejects = cells.among(cells.words(columns["answer"], "answer"), ("reject",)).any()
    if rejects and len(columns["label"].unique()) > 1:
        raise Mismatch("rows whose answer is 'reject' do not have their label; leave them out")


def plain_labels(free: dict[str, Content], has_text: bool, options: Options) -> list[str]:
    like = options.like
    features, labels = (set(like.feature_names), set(like.label_names)) if like else (set(), set())
    features = set() if has_text else features  # Terms are no columns of a table of text.
    free = {n: content for n, content in free.items() if n not in features and not is_id_name(n)}
    usual = [name for name in free if fold(name) in LABEL_NAMES]
    kinds = (Content.FLAGS,) if usual else (Content.FLAGS, Content.TICKS)
    flags = [name for name, content in free.items() if content in kinds]
    if not usual and not flags:
        usual = [name for name in free if fold(name) in RARER_LABEL_NAMES]
    if known := [name for name in free if name in labels and free[name] in NUMERIC + kinds]:
        return list(dict.fromkeys(known + flags))
    if len(usual) == 1 and not set(flags) - set(usual):
        return usual
    if flags and not usual:
        if (has_text or holds_text(free)) and Content.NUMBERS not in free.values():
            return flags
        # Class1 to Class14, say, beside other columns that are all of other names.
        stems = {name: fold(name).rstrip("0123456789") for name in free}
        if len(flags) > 1 and flags == [name for name in free if stems[name] == stems[flags[0]]]:
            return flags
    if not options.needs_labels:
        return usual[:1]
    raise Mismatch(
        f"which of the columns {show(list(free))} are the labels? Those with only 0 and 1 are "
        f"{show(flags)}. Pass labels= (--labels) with names, a glob or a count. If there is no "
        "header, pass numbers from 0, as in text=0, labels=1"
    )


def hold_names(contents: dict[str, Content], table: dict[str, pa.Array], options: Options) -> bool:
    """Whether the columns of `contents` hold the names of labels, and are not one label each."""
    columns = {name: table[name] for name in contents}
    if options.label_separator is not None:
        return len(columns) == 1 or not set(contents.values()) <= {Content.FLAGS, Content.TICKS}
    if len(columns) == 1:
        [(name, content)] = contents.items()
        is_ticked = content is Content.TICKS and fold(name) not in LABEL_NAMES + RARER_LABEL_NAMES
        return content is not Content.FLAGS and not is_ticked
    if any(pa.types.is_nested(column.type) for column in columns.values()):
        return True
    if Content.FLAGS in contents.values():
        return False
    words = [cells.words(column, name).to_pylist() for name, column in columns.items()]
    filled = [name for name, own in zip(columns, words, strict=True) if any(own)]
    # Slots such as tag1, tag2 and tag3 give a row each name once. Flags repeat theirs.
    rows = [list(filter(None, row)) for row in zip(*words, strict=True)]
    repeats = sum(len(set(row)) < len(row) for row in rows)
    are_names = all(contents[name] not in (*NUMERIC, Content.TICKS) for name in filled)
    return len(set().union(*rows)) > 1 and are_names and 10 * repeats < len(rows)

"""The formats that `read` knows, and which of them a source has."""

import codecs
import re
from collections.abc import Iterable, Sequence

from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import ENCODING_ADVICE, File
from dask_mlfs.io._readers import arff, fasttext, libsvm, matlab, npz
from dask_mlfs.io._readers.common.interface import Format
from dask_mlfs.io._readers.tables import delimited, jsonl, parquet, workbook
from dask_mlfs.io._readers.tables.columns import fold

# Of those that recognise a file, the first is taken.
FORMATS = (
    Format("parquet", (".parquet", ".pq"), parquet.read, parquet.recognises),
    Format("jsonl", (".jsonl", ".ndjson"), jsonl.read, jsonl.recognises),
    Format("arff", (".arff",), arff.read, arff.recognises),
    Format("fasttext", (".ft", ".fasttext"), fasttext.read, fasttext.recognises),
    Format("libsvm", (".svm", ".libsvm", ".svmlight"), libsvm.read, libsvm.recognises, True),
    Format("matlab", (".mat",), matlab.read, indexed=True),
    Format("npz", (".npz",), npz.read, indexed=True),
    Format("xlsx", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), workbook.read),
    Format("csv", (".csv",), delimited.read),
    Format("tsv", (".tsv", ".tab"), delimited.read_tsv, delimited.recognises),
)

_NAMES = ", ".join(each.name for each in FORMATS)
_FIRST_BYTES = 2**20
_FIRST_LINES = 200


def choose_format(
    groups: Iterable[File | list[File]], name: str | None, text_columns: Sequence[str] | None
) -> tuple[Format, list[File]]:
    """The one format of a source, and its files. A list is what a folder or a glob holds.

    With the `text_columns` of a model, a .txt file that shows no format has a document a line.
    """
    named = None if name is None else _by_name(name)
    files = [file for group in groups for file in _data_files(group, named)]
    if named:
        return named, files
    first = _format_of(files[0], text_columns)
    for file in files[1:]:
        if (other := _format_of(file, text_columns)) is not first:
            cause = f"it is {other.name}, but {files[0].name} is {first.name}; read one format"
            raise ReadError(file.name, None, cause)
    return first, files


def _by_name(name: str) -> Format:
    for each in FORMATS:
        if name.lower() == each.name or f".{name.lower()}" in each.suffixes:
            return each
    raise ValueError(f"format must be one of {_NAMES}, not {name!r}")


def _data_files(group: File | list[File], named: Format | None) -> list[File]:
    """Leave out the notes and label lists that lie beside the data."""
    if isinstance(group, File):
        return [group]
    files = [file for file in group if _by_suffix(file) and named in (None, _by_suffix(file))]
    if not named:  # Workbooks and matrices count only where there is nothing else.
        last_resorts = _by_name("xlsx"), _by_name("npz")
        files = [file for file in files if _by_suffix(file) not in last_resorts] or files
    files = files or [file for file in group if named or _by_content(file)]
    if not files:
        raise FileNotFoundError(
            f"{group[0].name} and the files beside it are in no known format; "
            f"pass format= (--format) with one of {_NAMES}"
        )
    return files


def _format_of(file: File, text_columns: Sequence[str] | None) -> Format:
    if found := _by_suffix(file) or _by_content(file):
        return found
    first_line = b"".join(_first_lines(file)[:1])
    if b"\0" in first_line:
        cause = f"it is not UTF-8 text; {ENCODING_ADVICE}, or format= (--format) if it is no text"
        raise ReadError(file.name, None, cause)
    if text_columns is not None and file.plain_name.suffix.lower() == ".txt":
        cells = re.split(r'[,;|\t"]+', first_line.decode(errors="replace").strip())
        is_header = text_columns and set(map(fold, text_columns)) <= set(map(fold, cells))
        return _by_name("csv" if is_header else "fasttext")
    cause = (
        f"its name and first lines tell no format; pass format= (--format) with one of {_NAMES}. "
        "One document a line is fasttext"
    )
    raise ReadError(file.name, None, cause)


def _by_suffix(file: File) -> Format | None:
    suffix = file.plain_name.suffix.lower()
    return next((each for each in FORMATS if suffix in each.suffixes), None)


def _by_content(file: File) -> Format | None:
    lines = _first_lines(file)
    known = (each for each in FORMATS if lines and each.recognises and each.recognises(lines))
    return next(known, None)


def _first_lines(file: File) -> list[bytes]:
    with file.open() as stream:
        text = stream.read(_FIRST_BYTES) + file.read_line(stream)
    lines = text.removeprefix(codecs.BOM_UTF8).splitlines()
    return [line for line in lines if line.strip()][:_FIRST_LINES]

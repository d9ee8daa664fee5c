"""The formats that `read` knows, and which of them a source has."""

import codecs
from collections.abc import Iterable

from dask_mlfs.io import _arff, _fasttext, _libsvm, _matlab
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Format
from dask_mlfs.io._tables import delimited, jsonl, parquet

# Of those that recognise a file, the first is taken.
FORMATS = (
    Format("parquet", (".parquet", ".pq"), parquet.read, parquet.recognises),
    Format("jsonl", (".jsonl", ".ndjson"), jsonl.read, jsonl.recognises),
    Format("arff", (".arff",), _arff.read, _arff.recognises),
    Format("fasttext", (".ft", ".fasttext"), _fasttext.read, _fasttext.recognises),
    Format("libsvm", (".svm", ".libsvm", ".svmlight"), _libsvm.read, _libsvm.recognises, True),
    Format("matlab", (".mat",), _matlab.read, indexed=True),
    Format("csv", (".csv",), delimited.read),
    Format("tsv", (".tsv", ".tab"), delimited.read_tsv, delimited.recognises),
)

_NAMES = ", ".join(each.name for each in FORMATS)
_FIRST_BYTES = 2**20
_FIRST_LINES = 200


def choose_format(
    groups: Iterable[File | list[File]], name: str | None, usual: str | None = None
) -> tuple[Format, list[File]]:
    """The one format of a source, and its files. A list is what a folder or a glob holds.

    `usual` is the format of a .txt file that shows none.
    """
    named = None if name is None else _by_name(name)
    files = [file for group in groups for file in _data_files(group, named)]
    if named:
        return named, files
    first = _format_of(files[0], usual)
    for file in files[1:]:
        if (other := _format_of(file, usual)) is not first:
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
    files = files or [file for file in group if named or _by_content(file)]
    if not files:
        raise FileNotFoundError(
            f"{group[0].name} and the files beside it are in no known format; "
            f"pass format= (--format) with one of {_NAMES}"
        )
    return files


def _format_of(file: File, usual: str | None) -> Format:
    if found := _by_suffix(file) or _by_content(file):
        return found
    if usual and file.plain_name.suffix.lower() == ".txt":
        return _by_name(usual)
    cause = (
        f"its name and first lines tell no format; pass format= (--format) with one of {_NAMES}. "
        "One document a line is fasttext"
    )
    raise ReadError(file.name, None, cause)


def _by_suffix(file: File) -> Format | None:
    suffix = file.plain_name.suffix.lower()
    return next((each for each in FORMATS if suffix in each.suffixes), None)


def _by_content(file: File) -> Format | None:
    with file.open() as stream:
        text = stream.read(_FIRST_BYTES) + file.read_line(stream)
    lines = text.removeprefix(codecs.BOM_UTF8).splitlines()
    lines = [line for line in lines if line.strip()][:_FIRST_LINES]
    known = (each for each in FORMATS if lines and each.recognises and each.recognises(lines))
    return next(known, None)

"""`read`: from a source to a `Dataset`."""

import codecs
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from dask.utils import parse_bytes

from dask_mlfs._blocks.steps import ModelSpace, space_of
from dask_mlfs._core.text.other_columns import OtherFeatures, widths_of
from dask_mlfs.io._align import align
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File, find_files
from dask_mlfs.io._label_names import name_labels, read_label_names
from dask_mlfs.io._prepared import read_prepared
from dask_mlfs.io._readers.common.interface import Column, LabelsOption, Options
from dask_mlfs.io._readers.common.stacking import unknown_labels
from dask_mlfs.io._readers.formats import choose_format
from dask_mlfs.io._readers.mulan import fetch
from dask_mlfs.io._readers.tables import frames
from dask_mlfs.io._storage import Location, StorageOptions, options_by_protocol

_BLOCK_SIZE = "4 MiB"


def read(
    source: Any,
    *,
    text: Column | Sequence[Column] | None = None,
    labels: LabelsOption = None,
    features: Column | Sequence[Column] | None = None,
    id: Column | None = None,
    like: Any = None,
    format: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    quoted: bool | None = None,
    decimal: str | None = None,
    label_separator: str | None = None,
    zero_based: bool | None = None,
    split: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    missing: float | None = None,
    fill_absent: bool = False,
    block_size: int | str | None = None,
    label_names: Location | Mapping[str, str] | None = None,
    storage_options: StorageOptions = None,
) -> Dataset:
    """Read multi-label data: tables of text or numbers, ARFF, or a benchmark's own format.

    The source is parsed here, once, in parallel blocks. What does not fit in memory is kept in
    temporary files.

    Parameters
    ----------
    source : str, path or list of them; or a frame
        A file, folder, glob or fsspec URL, which may be compressed (gz, bz2, xz or zip). The rows
        of several files are stacked, and their columns are matched by name. Or a prepared corpus,
        or the name of a Mulan set, such as "bibtex". Or a frame of pandas, Polars or Dask, which is
        read as a table is. A Dask frame is read to check it and find its labels, and stays lazy.
    text : str, int or list of them, optional
        The columns of a table that hold the document, by name, by glob or by number from 0.
    labels : str, path, int, list or False, optional
        The columns that list each row's labels, or that are one 0/1 label each: as names, a glob,
        a Mulan XML file or a count (`n` for the first n, `-n` for the last n). In a list, an int
        is a column's number. "genres.name" is the field `name` of the objects in `genres`. Beside
        a .npz file, it is the file of labels. False reads rows that have no labels, to predict on.
    features : str, int or list of them, optional
        The columns of a table that hold numbers, nominal values or lists of numbers. By default,
        none beside text, and else all but the labels, identifiers and lists.
    id : str or int, optional
        The column of a table that fills `Dataset.ids`. If the table has a row for each tag, rows
        with one id and text become one.
    like : Dataset, or a fitted estimator or pipeline, optional
        Give the result its features and labels, matched by name. Extra features are dropped,
        and extra labels become `Dataset.unseen_labels`. The source need not have labels.
    format : str, optional
        Such as "csv" or "arff". By default, the suffix or else the first lines tell.
    header : bool, optional
        Whether CSV or TSV has a row of names. By default it has, unless columns are given by
        number alone.
    delimiter, decimal : str, optional
        What CSV has between cells, and as its decimal mark. By default, the first rows tell.
    quoted : bool, optional
        Whether quotes enclose cells. By default they do, unless each line of TSV is a whole row.
    label_separator : str, optional
        What parts the labels in one cell, or "" if nothing does. By default, the cells tell.
    zero_based : bool, optional
        Whether LIBSVM features count from 0. By default, the header and the indices tell.
    split : {"train", "test"}, optional
        Which part of a MATLAB file to read. By default, the training part.
    sheet : str, optional
        Which sheet of a workbook to read, if several have cells.
    encoding : str, default="utf-8"
        That of a text file.
    missing : float, optional
        What `?` or an empty cell becomes in a numeric feature. By default it is 0, but beside text
        it counts as the column's mean. Pass `numpy.nan` to impute it yourself.
    fill_absent : bool, default=False
        Take a column that `like` needs, and that the source lacks, for 0. By default it is an
        error.
    block_size : int or str, optional
        Bytes of text to a chunk of rows: by default 4 MiB.
    label_names : str, path or dict, optional
        Readable names for labels that are ids: a mapping, or CSV or TSV with an id and a name in
        each row, in either order.
    storage_options : dict, optional
        For fsspec's driver of a URL, such as credentials. If the source, `labels` and `label_names`
        have several protocols, put each one's options under its name: ``{"s3": {"anon": True}}``.

    Returns
    -------
    Dataset

    Raises
    ------
    ReadError
        If a file is malformed or cut short. The message has the file, the line and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import dask_mlfs as mlfs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "news.csv")
    ...     _ = path.write_text("title,tags\\nLate goal,sport\\nStadium vote,sport|politics")
    ...     data = mlfs.read(path, text="title", labels="tags")
    >>> data.X.compute().tolist(), data.label_names
    (['Late goal', 'Stadium vote'], ['politics', 'sport'])
    >>> data.Y.compute().toarray().tolist()
    [[0, 1], [1, 1]]
    """
    options = Options(
        **{name: value for name, value in locals().items() if name in Options._fields}
    )
    if block_size is not None and parse_bytes(block_size) < 1:
        raise ValueError(f"block_size must be at least one byte, not {block_size!r}")
    if labels is True:
        raise ValueError("labels=True names no column; leave it out to have the labels found")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    # A model would keep its ids, and match no name. Whoever gives its space renames it afterwards.
    names_like = isinstance(like, ModelSpace)
    like = space_of(like) if hasattr(like, "fit") else like
    options = options._replace(
        labels=None if labels is False else labels,
        needs_labels=labels is not False and like is None,
        skips_labels=labels is False,
        like=like,
        block_size=parse_bytes(block_size or _BLOCK_SIZE),
    )
    options = _with_usual_columns(options, like) if like else options
    corpus, indexed = None, False
    if frames.is_frame(source):
        data, name = frames.read(source, options), frames.NAME
    else:
        locations = [source] if isinstance(source, str | os.PathLike) else list(source)
        if not locations or not isinstance(locations[0], str | os.PathLike):
            raise ValueError("source must be a frame, or at least one file")
        name = os.fspath(locations[0])
        storage_options = options_by_protocol(storage_options, [*locations, labels, label_names])
        if corpus := _read_corpus(locations, storage_options):
            data = corpus
        else:
            data, indexed = _read_files(locations, options, format, encoding, storage_options)
    if labels is False or not data.label_names:
        data = _without_labels(data, name)
    if label_names is not None and data.label_names:
        names = read_label_names(
            label_names,
            data.label_names,
            may_be_named=bool(corpus),
            storage_options=storage_options,
        )
        data = _renamed(data, names)
        if names_like:
            like = like._replace(label_names=name_labels(like.label_names, names))
    return data if like is None else align(data, like, name, indexed, fill_absent)


def _read_corpus(locations: list[Location], storage_options: StorageOptions) -> Dataset | None:
    prepared = (read_prepared(location, storage_options) for location in locations)
    corpus = next(filter(None, prepared), None)
    if corpus and len(locations) > 1:
        raise ValueError("a prepared corpus is read alone; prepare the sources together")
    return corpus


def _read_files(
    locations: list[Location],
    options: Options,
    format: str | None,
    encoding: str,
    storage_options: StorageOptions,
) -> tuple[Dataset, bool]:
    """With whether the format has numbers for names."""
    like, text_columns = options.like, None
    if (
        isinstance(like, ModelSpace)
        and like.vectorizer
        and options.text is None
        and options.id is None
    ):
        text_columns = like.text_columns
    found = _find(locations, _unless_utf8(encoding), storage_options)
    chosen, files = choose_format(found, format, text_columns)
    split, sheet = options.split, options.sheet
    if split is not None and (chosen.name != "matlab" or split not in ("train", "test")):
        raise ValueError(f"split={split!r} must be 'train' or 'test', and needs a MATLAB file")
    if sheet is not None and chosen.name != "xlsx":
        raise ValueError(f"sheet={sheet!r} needs a workbook, and {files[0].name} is {chosen.name}")
    return chosen.read(files, options), chosen.indexed


def _renamed(data: Dataset, names: dict[str, str]) -> Dataset:
    named = name_labels(data.label_names, names)
    columns = named if data.label_columns == data.label_names else data.label_columns
    return replace(data, label_names=named, label_columns=columns)


def _with_usual_columns(options: Options, like: Dataset | ModelSpace) -> Options:
    others = _other_columns(like)
    options = options._replace(usual_others=others)
    if options.text is None and (options.features is None or others):
        options = options._replace(usual_text=like.text_columns or ())
    listed = like.label_columns != like.label_names
    return options._replace(usual_labels=like.label_columns or ()) if listed else options


def _other_columns(like: Dataset | ModelSpace) -> dict[str, int]:
    """The widths of those that it has beside its text."""
    if isinstance(like, Dataset) and not like.feature_names:
        return widths_of(like.X.dtype)
    others = OtherFeatures.from_state(like.vectorizer)
    return dict(zip(others.columns, others.widths, strict=True))


def _find(
    locations: Iterable[Location], encoding: str | None, storage_options: StorageOptions
) -> Iterator[File | list[File]]:
    as_asked = partial(replace, encoding=encoding, storage_options=storage_options)
    for location in locations:
        found = find_files(location, storage_options)
        if isinstance(found, File):
            yield as_asked(found)
        elif found:
            yield list(map(as_asked, found))
        elif paths := fetch(os.fspath(location)):
            yield from (replace(File.at(path), storage_options=storage_options) for path in paths)
        else:
            raise FileNotFoundError(f"no file is at {os.fspath(location)}")


def _unless_utf8(encoding: str) -> str | None:
    try:
        return None if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise ValueError(f"encoding={encoding!r} is not one that Python knows") from None


def _without_labels(data: Dataset, name: str) -> Dataset:
    error = ReadError(
        name,
        None,
        "no labels were read, so it can be predicted on but not learned from, evaluated or "
        "written, since written data holds each row's labels",
    )
    return replace(
        data, Y=unknown_labels(error, data.X.chunks[0], 0), label_names=[], label_columns=None
    )

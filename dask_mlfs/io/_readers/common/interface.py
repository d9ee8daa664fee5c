"""What a file format provides, so that `read` can do the rest.

A format's `read` takes three steps. It has its files parsed once, by `parse_lines` or
`parse_pieces`. It settles the columns of the whole source from the parts' summaries. Then
`stack_blocks` makes the `Dataset`.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._files import File

Column = str | int
LabelsOption = str | os.PathLike[str] | int | Sequence[Column] | None


class Space(Protocol):
    """The columns of a dataset or of a model."""

    @property
    def feature_names(self) -> Sequence[str]: ...

    @property
    def label_names(self) -> Sequence[str]: ...

    @property
    def text_columns(self) -> Sequence[str] | None: ...

    @property
    def vectorizer(self) -> dict[str, Any] | None: ...


class Options(NamedTuple):
    """The arguments of `read` that say what a file means. `labels=False` arrives as None."""

    labels: LabelsOption = None
    needs_labels: bool = True  # False when the rows may be there only to be predicted on.
    skips_labels: bool = False  # Whether labels that are there go unread.
    like: Space | None = None  # A hint: `read` itself puts the result in this space.
    missing: float | None = None
    block_size: int = 2**22
    text: Column | Sequence[Column] | None = None
    usual_text: Sequence[str] = ()  # Where the model that is `like` found its text.
    usual_others: Mapping[str, int] = {}  # The widths of its other columns, or 0 if nominal.
    usual_labels: Sequence[str] = ()  # And its labels, if they were listed.
    features: Column | Sequence[Column] | None = None
    id: Column | None = None
    header: bool | None = None
    delimiter: str | None = None
    quoted: bool | None = None
    decimal: str | None = None
    label_separator: str | None = None
    zero_based: bool | None = None
    split: str | None = None
    sheet: str | None = None


class Block(NamedTuple):
    """Parsed rows. Either matrix may be narrower than the whole source's."""

    X: Any  # A CSR or NumPy matrix, or Arrow documents: an array, or a table with other columns.
    Y: Any  # A CSR matrix of 0 and 1, or an Arrow array with a list of label names for each row.
    unlabelled: BadLine | None = None  # The first row with unknown labels, which spoils only Y.
    summary: Any = None  # Something small, from which the format settles the whole source.
    ids: pa.Array | None = None


class Format(NamedTuple):
    """`recognises` is shown the first lines of a file whose suffix tells nothing.

    The columns of an `indexed` format have numbers for names. They match those of `like` by
    position, unless those have numbers too.
    """

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Sequence[File], Options], Dataset]
    recognises: Callable[[list[bytes]], bool] | None = None
    indexed: bool = False

"""What the formats that hold their rows in lines of text have in common."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa

from dask_mlfs._core.arrays.strings import strings_of
from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._files import ENCODING_ADVICE, File
from dask_mlfs.io._readers.common.interface import Block
from dask_mlfs.io._readers.tables.blocks import make_block
from dask_mlfs.io._readers.tables.roles import Roles

SAMPLE_BYTES = 2**20


@dataclass(frozen=True)
class LineParser:
    """`load` gives a table and, lazily, each row's line. Files with equal parsers share blocks."""

    roles: Roles
    columns: list[str]
    load: Callable[[bytes], tuple[pa.Table, Iterator[int]]]

    def __call__(self, text: bytes) -> Block:
        table, lines = self.load(text)

        def located(bad: BadLine) -> BadLine:
            return BadLine(next(islice(lines, bad.line, None)), bad.cause)

        try:
            block = make_block(self.roles, table.select(self.columns))
        except BadLine as bad:
            raise located(bad) from None
        return block._replace(unlabelled=located(block.unlabelled)) if block.unlabelled else block


def read_start(file: File) -> tuple[int, bytes]:
    """The length of the byte-order mark, and the whole lines after it that make the sample."""
    with file.open() as stream:
        start = stream.read(SAMPLE_BYTES) + file.read_line(stream)
    text = start.removeprefix(codecs.BOM_UTF8)
    return len(start) - len(text), text


def require_utf8(text: bytes) -> None:
    with suppress(pa.ArrowInvalid):  # Arrow makes no copy, and lets other threads run.
        strings_of(np.frombuffer(text, np.uint8), np.array([0, len(text)])).validate(full=True)
        return
    try:
        text.decode()
    except UnicodeDecodeError as error:
        line = text.count(b"\n", 0, error.start)
        raise BadLine(line, f"the text is not UTF-8; {ENCODING_ADVICE}") from None

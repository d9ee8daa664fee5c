"""Cutting the rows of files into pieces of whole lines."""

import codecs
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Block

_COUNTING_BYTES = 2**22
FEW_BLOCKS = 16


class KnownLines(NamedTuple):
    """The origin of a piece whose line numbers were counted as it was loaded."""

    file: File
    first_line: int

    def locate(self, bad: BadLine) -> ReadError:
        return ReadError(self.file.name, self.first_line + bad.line, bad.cause)


class KnownRows(NamedTuple):
    """The origin of a piece of a binary file, where a `BadLine` counts rows."""

    file: File
    rows_before: int = 0

    def locate(self, bad: BadLine) -> ReadError:
        return ReadError(
            self.file.name, None, f"row {self.rows_before + bad.line + 1}: {bad.cause}"
        )


class ByteRange(NamedTuple):
    """The lines of a plain file that begin from `start` up to `stop`."""

    file: File
    start: int
    stop: int

    def read(self) -> bytes:
        with self.file.open() as stream:
            if self.start:
                stream.seek(self.start - 1)
                self.file.read_line(stream)
            text = stream.read(max(self.stop - stream.tell(), 0))
            return text if not text or text.endswith(b"\n") else text + self.file.read_line(stream)

    def locate(self, bad: BadLine) -> ReadError:
        """Count the lines before this range, which only an error is worth."""
        end = self.start - 1  # The first newline from here on ends the line before this range.
        with self.file.open() as stream:
            sizes = (min(_COUNTING_BYTES, end - at) for at in range(0, end, _COUNTING_BYTES))
            newlines = sum(stream.read(size).count(b"\n") for size in sizes)
        return KnownLines(self.file, newlines + 2 if self.start else 1).locate(bad)


class JoinedFiles(NamedTuple):
    """The origin of a piece that is the rows of several small files, one after another."""

    origins: list[KnownLines]
    first_lines: list[int]

    @property
    def file(self) -> File:
        return self.origins[0].file

    def locate(self, bad: BadLine) -> ReadError:
        at = bisect_right(self.first_lines, bad.line) - 1
        return self.origins[at].locate(BadLine(bad.line - self.first_lines[at], bad.cause))


Origin = KnownLines | KnownRows | ByteRange | JoinedFiles


class Piece(NamedTuple):
    """`parse(content)` gives a `Block` or raises `BadLine`. Either may be `Lazy`."""

    parse: Lazy | Callable[..., Block]
    content: object
    origin: Origin


class Body(NamedTuple):
    """The lines below a file's header, if it has one. `parse` takes any run of them.

    Small files that have the same `parse` are parsed together.

    Where a record may span lines, `rest_of_record` is given some lines and a source of more, and
    returns those that finish the last record. Such a file cannot be cut by bytes.
    """

    file: File
    parse: Callable[[bytes], Block]
    header_bytes: int = 0
    header_lines: int = 0
    rest_of_record: Callable[[bytes, Iterator[bytes]], bytes] | None = None


def cut_lines(bodies: Sequence[Body], block_size: int) -> Iterable[Piece]:
    """At least one piece of each body: a list if workers can read them, or else a stream."""
    if all(body.file.allows_ranges and not body.rest_of_record for body in bodies):
        sizes = [body.file.size for body in bodies]
        # A small source is read here, so that it need not be where the workers can see it.
        if sum(sizes) > FEW_BLOCKS * block_size:
            ranges = (_ranges(*each, block_size) for each in zip(bodies, sizes, strict=True))
            return [piece for pieces in ranges for piece in pieces]
    runs = groupby(bodies, attrgetter("parse"))
    return (piece for parse, run in runs for piece in _stream(share(parse), run, block_size))


def _ranges(body: Body, size: int, block_size: int) -> Iterator[Piece]:
    parse = share(body.parse)
    for start in range(body.header_bytes, size, block_size) or [size]:
        origin = ByteRange(body.file, start, start + block_size)
        yield Piece(parse, call(origin.read), origin)


def _stream(parse: Lazy, bodies: Iterable[Body], block_size: int) -> Iterator[Piece]:
    texts: list[bytes] = []
    origins: list[KnownLines] = []
    size = 0
    for body in bodies:
        for text, origin in _read_blocks(body, block_size):
            if texts and size + len(text) > block_size:
                yield _joined(parse, texts, origins)
                texts, origins, size = [], [], 0
            texts.append(text)
            origins.append(origin)
            size += len(text)
        # A quote that one file leaves open must not be closed by the next.
        if body.rest_of_record and body.rest_of_record(texts[-1], iter([b"\n"])):
            size = block_size + 1
    yield _joined(parse, texts, origins)


def _read_blocks(body: Body, block_size: int) -> Iterator[tuple[bytes, KnownLines]]:
    file, line = body.file, body.header_lines + 1
    with file.open() as stream:
        stream.read(body.header_bytes)  # Not every stream can seek.
        while True:
            text = stream.read(block_size - 1) + file.read_line(stream)
            if body.rest_of_record:
                text += body.rest_of_record(text, file.lines(stream))
            yield text, KnownLines(file, line)
            # NumPy counts several times as fast, and lets the parsing threads run.
            line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            if not stream.peek(1):
                return


def _joined(parse: Lazy, texts: list[bytes], origins: list[KnownLines]) -> Piece:
    if len(texts) == 1:
        return Piece(parse, share(texts[0]), origins[0])
    texts = [text.removeprefix(codecs.BOM_UTF8) for text in texts]
    texts = [text if text.endswith(b"\n") or not text else text + b"\n" for text in texts]
    first_lines = [0, *accumulate(text.count(b"\n") for text in texts[:-1])]
    return Piece(parse, share(b"".join(texts)), JoinedFiles(origins, first_lines))

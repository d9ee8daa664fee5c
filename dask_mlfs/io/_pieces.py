"""Cutting the rows of files into pieces of whole lines."""

from collections.abc import Sequence
from typing import NamedTuple

from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Layout

_COUNTING_BYTES = 2**22


class KnownLines(NamedTuple):
    """The place of a piece whose line numbers were counted as it was loaded."""

    name: str
    first_line: int

    def locate(self, bad: BadLine) -> ReadError:
        return ReadError(self.name, self.first_line + bad.line, bad.cause)


class ByteRange(NamedTuple):
    """The lines of a plain file that begin from `start` up to `stop`."""

    file: File
    start: int
    stop: int

    def read(self) -> bytes:
        with self.file.open() as stream:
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
        return KnownLines(self.file.name, newlines + 2).locate(bad)


Place = KnownLines | ByteRange


class Piece(NamedTuple):
    """Some whole lines of the file at position `source`."""

    source: int
    text: Lazy
    place: Place


def load_pieces(
    files: Sequence[File], layouts: Sequence[Layout], block_size: int, limit: int
) -> list[Piece] | None:
    """Read the files now, or return None if they hold more than `limit` bytes."""
    if sum(file.fs.size(file.path) or 0 for file in files) > limit:
        return None
    pieces = []
    for source, (file, layout) in enumerate(zip(files, layouts, strict=True)):
        line = layout.header_lines + 1
        with file.open() as stream:
            stream.read(layout.header_bytes)  # Not every server can seek.
            while text := stream.read(block_size - 1) + file.read_line(stream):
                limit -= len(text)
                if limit < 0:
                    return None
                pieces.append(Piece(source, share(text), KnownLines(file.name, line)))
                line += text.count(b"\n")
    return pieces or [Piece(0, share(b""), KnownLines(files[0].name, 1))]


def plan_pieces(files: Sequence[File], layouts: Sequence[Layout], block_size: int) -> list[Piece]:
    """Leave the reading to the workers."""
    pieces = []
    for source, (file, layout) in enumerate(zip(files, layouts, strict=True)):
        plain = file.seekable()
        size = plain.fs.size(plain.path)
        for start in range(layout.header_bytes, size, block_size) or [size]:
            place = ByteRange(plain, start, start + block_size)
            pieces.append(Piece(source, call(place.read), place))
    return pieces

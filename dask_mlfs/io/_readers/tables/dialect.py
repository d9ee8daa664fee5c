"""How CSV parts and quotes its cells.

Arrow reads the records, but it takes any quoting for sound and tells of no line. So its regular
expressions check a block's quotes first, and Python's csv module says where a fault is.
"""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._files import MAX_LINE_BYTES

_OPEN_QUOTE = r'"(?:[^"]|"")*'
_UNQUOTE = "If quotes are plain characters, pass quoted=False (--no-quoted)"
_CAUSES = {
    "unexpected end": f"a quote is not closed; is the file cut short? {_UNQUOTE}",
    "expected after": f"a quoted cell goes on after its closing quote. {_UNQUOTE}",
    "new-line": "a CR stands alone in a cell; remove it, or end all lines with LF or CRLF",
}


class Record(NamedTuple):
    """`lines` counts from 0. A quoted cell may span several."""

    lines: range
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Dialect(NamedTuple):
    """A quote opens a quoted cell only at the cell's start. Elsewhere it is a character."""

    delimiter: str
    quoted: bool = True

    def records(self, text: bytes) -> Iterator[Record]:
        """The records up to the first fault, which it raises. This is the slow way."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        spaces_after_quote = rf'(?<=") +(?=[{re.escape(self.delimiter)}\r\n]|\Z)'
        lines = io.StringIO(re.sub(spaces_after_quote, "", text.decode()), newline="\n")
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=self.delimiter, quoting=quoting, strict=True)
        first = 0
        try:
            for cells in reader:
                yield Record(range(first, reader.line_num), cells)
                first = reader.line_num
        except csv.Error as error:
            causes = (cause for words, cause in _CAUSES.items() if words in str(error))
            raise BadLine(first, next(causes, str(error))) from None

    def is_sound(self, text: bytes) -> bool:
        """Whether each quoted cell ends at its closing quote, and each other CR ends a line."""
        if b"\r" not in text and not (self.quoted and b'"' in text):
            return True
        rest = rf"[^{self._mark}\r\n]*"
        cell = rf'(?:{_OPEN_QUOTE}" *|[^"{self._mark}\r\n]{rest})?' if self.quoted else rest
        return _matches(text, rf"(?:{cell}(?:{self._mark}|\r*\n))*{cell}\r*")

    def rest_of_record(self, text: bytes, lines: Iterator[bytes]) -> bytes:
        """The lines that close the quote which `text` leaves open, if it leaves one."""
        rest = bytearray()
        is_open = b'"' in text and self._ends_in_quote(text)
        while is_open and len(rest) < MAX_LINE_BYTES and (line := next(lines, b"")):
            rest += line
            is_open = b'"' not in line or self._ends_in_quote(b'"' + line)
        return bytes(rest)

    @property
    def _mark(self) -> str:
        return rf"\x{ord(self.delimiter):02x}"

    def _ends_in_quote(self, text: bytes) -> bool:
        cell = rf'(?:{_OPEN_QUOTE}")?(?:[^"{self._mark}\n][^{self._mark}\n]*)?'
        return _matches(text, rf"(?:{cell}[{self._mark}\n])*{_OPEN_QUOTE}")


def _matches(text: bytes, pattern: str) -> bool:
    return pc.match_substring_regex(pa.scalar(text, pa.large_binary()), f"^{pattern}$").as_py()

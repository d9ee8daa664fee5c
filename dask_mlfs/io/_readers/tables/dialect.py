"""How CSV parts and quotes its cells.

Arrow reads the records, but it takes any quoting for sound and tells of no line. So a kernel checks
a block's quotes first, and Python's csv module says where a fault is.
"""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.jit import kernel
from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._files import MAX_LINE_BYTES

_QUOTE, _SPACE, _CR, _LF = b'" \r\n'
_RUN = 32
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
        spaces_after_quote = re.compile(rf'" +(?=[{re.escape(self.delimiter)}\r\n]|\Z)')
        lines = (spaces_after_quote.sub('"', line.decode()) for line in io.BytesIO(text))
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
        is_open, has_fault = self._scan(text)
        return not (is_open or has_fault)

    def rest_of_record(self, text: bytes, lines: Iterator[bytes]) -> bytes:
        """The lines that close the quote which `text` leaves open, if it leaves one."""
        rest = bytearray()
        is_open = b'"' in text and self._scan(text)[0]
        while is_open and len(rest) < MAX_LINE_BYTES and (line := next(lines, b"")):
            rest += line
            is_open = b'"' not in line or self._scan(b'"' + line)[0]
        return bytes(rest)

    def _scan(self, text: bytes) -> tuple[bool, bool]:
        return _scan_quotes(np.frombuffer(text, np.uint8), ord(self.delimiter), self.quoted)


@kernel
def _scan_quotes(text: Array, delimiter: int, quoted: bool) -> tuple[bool, bool]:
    """Whether a quote is left open, and whether a closing quote or a CR is out of place."""
    is_open = has_fault = False
    at = _next_mark(text, 0)
    while at < len(text):
        after = at + 1
        if text[at] == _CR:
            has_fault |= not is_open and after < len(text) and text[after] not in (_CR, _LF)
        elif not is_open:
            is_open = quoted and (at == 0 or text[at - 1] == delimiter or text[at - 1] == _LF)
        elif after < len(text) and text[after] == _QUOTE:
            after += 1
        else:
            is_open = False
            while after < len(text) and text[after] == _SPACE != delimiter:
                after += 1
            ends_cell = after == len(text) or text[after] == delimiter or text[after] in (_CR, _LF)
            has_fault |= not ends_cell
        at = _next_mark(text, after)
    return is_open, has_fault


@kernel
def _next_mark(text: Array, at: int) -> int:
    """The next quote or CR. Vector instructions soon tell that a run of bytes has none."""
    while at + _RUN <= len(text):
        found = np.uint8(0)
        for step in range(_RUN):
            byte = text[np.uint64(at + step)]
            found |= np.uint8(byte == _QUOTE) | np.uint8(byte == _CR)
        if found:
            break
        at += _RUN
    while at < len(text) and text[at] != _QUOTE and text[at] != _CR:
        at += 1
    return at

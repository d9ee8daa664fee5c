"""Where the records and cells of CSV end. Arrow tells of no line and of no open quote."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._files import MAX_LINE_BYTES

_QUOTED = rb'"(?:[^"]++|"")*+"'


class Record(NamedTuple):
    start: int
    text: bytes


class Dialect(NamedTuple):
    """A quote opens a quoted cell only at the cell's start. Elsewhere it is a character."""

    delimiter: str
    quoted: bool = True

    def records(self, text: bytes) -> Iterator[Record]:
        """The records, with their line ends, up to the first whose quote stays open."""
        record = (
            rb'(?:[^"\n]++|%s)*+(?:\n|\Z)' % self._quotes(_QUOTED) if self.quoted else rb".*\n?"
        )
        pattern, at = re.compile(record), 0
        while at < len(text) and (match := pattern.match(text, at)):
            yield Record(at, match[0])
            at = match.end()

    def cells(self, record: bytes) -> list[str]:
        quoted = rb"(%s)?" % _QUOTED if self.quoted else rb"()"
        found = re.findall(
            rb"%s([^%s]*)%s" % (quoted, self._mark, self._mark),
            record.rstrip(b"\r\n") + self.delimiter.encode(),
        )
        return [(head[1:-1].replace(b'""', b'"') + tail).decode().strip() for head, tail in found]

    def rest_of_record(self, text: bytes, lines: Iterator[bytes]) -> bytes:
        """The lines that close the quote which `text` leaves open, if it leaves one."""
        rest = bytearray()
        is_open = self._sound_until(text, _QUOTED) < len(text)
        while is_open and len(rest) < MAX_LINE_BYTES and (line := next(lines, b"")):
            rest += line
            is_open = self._sound_until(b'"' + line, _QUOTED) <= len(line)
        return bytes(rest)

    def bad_quote(self, text: bytes) -> BadLine | None:
        """The first quoted cell that is left open or runs on. Either may have swallowed rows."""
        at = self._sound_until(text, _QUOTED + rb"(?= *(?:[%s\r\n]|\Z))" % self._mark)
        if at == len(text):
            return None
        if re.compile(_QUOTED).match(text, at):
            cause = "a quoted cell goes on after its closing quote. If quotes are plain characters"
        else:
            cause = (
                "a quote is not closed; is the file cut short? If cells span lines, pass "
                "quoted=True (--quoted). If quotes are plain characters"
            )
        return BadLine(text.count(b"\n", 0, at), f"{cause}, pass quoted=False (--no-quoted)")

    @property
    def _mark(self) -> bytes:
        return re.escape(self.delimiter.encode())

    def _quotes(self, cell: bytes) -> bytes:
        return rb'(?<![^%s\n])%s|(?<=[^%s\n])"' % (self._mark, cell, self._mark)

    def _sound_until(self, text: bytes, cell: bytes) -> int:
        if not self.quoted or b'"' not in text:
            return len(text)
        match = re.match(rb'(?:[^"]++|%s)*+' % self._quotes(cell), text)
        return match.end() if match else 0

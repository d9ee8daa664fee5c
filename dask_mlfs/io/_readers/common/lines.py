"""What a format with no header has to see to in its rows."""

import codecs

from dask_mlfs.io._errors import BadLine


def plain_lines(text: bytes) -> bytes:
    """`text` without a byte-order mark. Its lines must end in LF or CRLF."""
    if b"\n" not in text and b"\r" in text.strip():
        raise BadLine(0, "lines end in CR alone; save them with LF or CRLF")
    return text.removeprefix(codecs.BOM_UTF8)

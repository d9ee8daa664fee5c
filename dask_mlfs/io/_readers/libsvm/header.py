"""The sizes and the numbering that the top of a file may state."""

import codecs
import re
from typing import NamedTuple

from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.numbered import MOST

SIZES = re.compile(
    rb"(\d{1,99})\s+(\d{1,99})\s+(\d{1,99})"
    rb"|#\s*num_features?=(\d{1,99})\s+num_labels?=(\d{1,99})"
)
_BASE = re.compile(rb"# Column indices are (zero|one)-based")  # As scikit-learn puts it.
_LIMITS = {"rows": 2**40, **MOST}


class Header(NamedTuple):
    """Whatever is not stated is None. `line` is that of the sizes."""

    rows: int | None = None
    features: int | None = None
    labels: int | None = None
    zero_based: bool | None = None
    line: int | None = None
    n_bytes: int = 0
    n_lines: int = 0


def read_header(file: File) -> Header:
    header, end = Header(), 0
    with file.open() as stream:
        for number, raw in enumerate(file.lines(stream), start=1):
            end += len(raw)
            text = raw.removeprefix(codecs.BOM_UTF8).strip()
            if header.line is None and (match := SIZES.fullmatch(text)):
                sizes = [int(size) for size in match.groups() if size]
                rows, features, labels = [None, *sizes][-3:]
                header = header._replace(rows=rows, features=features, labels=labels, line=number)
                _require_credible(file, header)
            elif match := _BASE.fullmatch(text):
                header = header._replace(zero_based=match[1] == b"zero")
            elif text and not text.startswith(b"#"):
                break
            else:
                continue
            header = header._replace(n_bytes=end, n_lines=number)
    return header


def _require_credible(file: File, header: Header) -> None:
    for kind, limit in _LIMITS.items():
        if (claimed := getattr(header, kind) or 0) > limit:
            cause = f"the header claims {claimed:,} {kind}, and the limit is {limit:,}"
            raise ReadError(file.name, header.line, cause)

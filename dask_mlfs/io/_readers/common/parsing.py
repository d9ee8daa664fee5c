"""Parsing every piece of a source once, and keeping the blocks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from dask_mlfs._blocks.graph import Lazy, call
from dask_mlfs._blocks.keep import keep
from dask_mlfs._blocks.run import compute
from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.common.interface import Block, Options
from dask_mlfs.io._readers.common.splitting import Body, Origin, Piece, cut_lines


class Part(NamedTuple):
    """A `Block` that is kept, and what is known of it here. Its file is `origin.file`."""

    block: Lazy
    origin: Origin
    n_rows: int
    summary: Any
    unlabelled: BadLine | None
    has_ids: bool


def parse_lines(bodies: Sequence[Body], options: Options) -> list[Part]:
    """Parse files of lines in parallel blocks, and raise the first fault."""
    return parse_pieces(cut_lines(bodies, options.block_size))


def parse_pieces(pieces: Iterable[Piece], lazily: bool = False) -> list[Part]:
    """Parse a list of pieces, or a stream of them in bounded memory, and raise the first fault.

    `lazily`, the blocks are not kept, and are parsed again whenever they are used.
    """
    origins: list[Origin] = []

    def tasks() -> Iterator[Lazy]:
        for piece in pieces:
            origins.append(piece.origin)
            yield call(_parse, piece.parse, piece.content)

    parsing = list(tasks()) if isinstance(pieces, Sequence) else tasks()
    blocks = list(parsing) if lazily else keep(parsing, "Reading")
    outlines = compute([call(_outline, block) for block in blocks], "Counting rows")
    parts = []
    for block, origin, outline in zip(blocks, origins, outlines, strict=True):
        if isinstance(outline, BadLine):
            raise origin.locate(outline)
        parts.append(Part(block, origin, *outline))
    return parts


def _parse(parse: Callable[[Any], Block], content: Any) -> Block | BadLine:
    """A fault is a value, so that the one reported is the first in the file and not in time."""
    try:
        return parse(content)
    except BadLine as bad:
        return BadLine(bad.line, bad.cause)  # Its traceback would keep the text.
    finally:
        pa.default_memory_pool().release_unused()


def _outline(block: Block | BadLine) -> tuple[int, Any, BadLine | None, bool] | BadLine:
    if isinstance(block, BadLine):
        return block
    n_rows = block.X.shape[0] if hasattr(block.X, "shape") else len(block.X)
    return n_rows, block.summary, block.unlabelled, block.ids is not None

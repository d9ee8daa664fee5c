"""From ARFF files to one dataset."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dask_mlfs.io._align import move_columns, same_columns
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.arff.layout import read_layout
from dask_mlfs.io._readers.arff.rows import RowParser
from dask_mlfs.io._readers.common.interface import Block, Options
from dask_mlfs.io._readers.common.parsing import parse_lines
from dask_mlfs.io._readers.common.splitting import Body
from dask_mlfs.io._readers.common.stacking import stack_blocks


def recognises(lines: list[bytes]) -> bool:
    return any(line.lstrip().lower().startswith((b"@relation", b"@attribute")) for line in lines)


def read(files: Sequence[File], options: Options) -> Dataset:
    layouts = [read_layout(file, options) for file in files]
    feature_names, label_names = layouts[0].feature_names, layouts[0].label_names
    sparse = any(layout.header.sparse for layout in layouts)
    bodies = []
    for file, layout in zip(files, layouts, strict=True):
        features = same_columns("feature", layout.feature_names, file, feature_names, files[0])
        labels = same_columns("label", layout.label_names, file, label_names, files[0])
        parse = partial(_parse, layout.parser, features, labels, sparse)
        bodies.append(Body(file, parse, layout.header.n_bytes, layout.header.n_lines))
    parts = parse_lines(bodies, options)
    data = stack_blocks(parts, "sparse" if sparse else "dense", feature_names, label_names)
    return replace(data, label_columns=label_names)


def _parse(
    parser: RowParser,
    features: np.ndarray | None,
    labels: np.ndarray | None,
    sparse: bool,
    text: bytes,
) -> Block:
    block = parser.parse(text)
    block.X.sort_indices()
    block.Y.sort_indices()
    X = block.X if sparse else block.X.toarray()
    return block._replace(
        X=X if features is None else move_columns(X, features, len(features)),
        Y=block.Y if labels is None else move_columns(block.Y, labels, len(labels)),
    )

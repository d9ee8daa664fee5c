"""Nominal features as 0/1 columns, the way ARFF's are."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs.io._readers.common.interface import Block
from dask_mlfs.io._readers.common.stacking import sorted_names
from dask_mlfs.io._readers.tables.blocks import NO_VALUE, Summary
from dask_mlfs.io._readers.tables.columns import Mismatch
from dask_mlfs.io._readers.tables.roles import Roles

MOST_VALUES = 10_000


class Expansion(NamedTuple):
    """For each feature of the table, its column in X, or the column of each of its values."""

    names: list[str]
    targets: dict[str, int | dict[str, int]]

    def apply(self, block: Block) -> csr_array:
        values, columns = block.X.copy(), np.empty(block.X.shape, np.int32)
        for at, (name, target) in enumerate(self.targets.items()):
            if isinstance(target, int):
                columns[:, at] = target
                continue
            lookup = [target.get(value, NO_VALUE) for value in block.summary.values[name]]
            columns[:, at] = np.array([*lookup, NO_VALUE])[values[:, at].astype(np.intp)]
            values[:, at] = columns[:, at] != NO_VALUE
        stored = values != 0
        bounds = np.append(0, stored.sum(axis=1).cumsum())
        return csr_array((values[stored], columns[stored], bounds), (len(values), len(self.names)))


def plan_expansion(roles: Roles, summaries: list[Summary], every_value: bool) -> Expansion:
    """A feature with two values gets one column, for the second, unless `every_value`."""
    names: list[str] = []
    targets: dict[str, int | dict[str, int]] = {}
    for feature in roles.numbered_features:
        if feature not in roles.nominal:
            targets[feature] = len(names)
            names.append(feature)
            continue
        values = sorted_names(summary.values[feature] for summary in summaries)
        if len(values) > MOST_VALUES:
            raise Mismatch(
                f"column {feature!r} has {len(values)} distinct values, and a nominal feature may "
                f"have {MOST_VALUES}; pass text= (--text), or features= (--features) without it"
            )
        marked = values[1:] if len(values) == 2 and not every_value else values
        targets[feature] = {value: at for at, value in enumerate(marked, len(names))}
        names += [f"{feature}={value}" for value in marked]
    return Expansion(names, targets)

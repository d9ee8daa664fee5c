"""Values that Dask will compute, and the tree reduction over them.

`dask.delayed` copies its graph's index on every call, which is quadratic when 10,000 chunks depend
on one reduction. A `Lazy` only points at its inputs, and the graph is written out once.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dask.task_spec import DataNode, List, Task, TaskRef
from dask.typing import Key


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Lazy:
    """The value of `key`, given `tasks` and the tasks of its `inputs`."""

    key: Key
    tasks: Mapping[Key, Any]
    inputs: Sequence["Lazy"] = ()


def new_name(prefix: str) -> str:
    """A name that no other graph has, even in a forked process. Dask groups tasks by the prefix."""
    return f"{prefix.strip('_<>')}-{os.urandom(16).hex()}"


def call(function: Callable[..., Any], *args: Any) -> Lazy:
    """Call `function` later. Each `Lazy` argument, alone or in a list, arrives as its value."""
    inputs: list[Lazy] = []

    def refer(arg: Any) -> Any:
        if isinstance(arg, Lazy):
            inputs.append(arg)
            return TaskRef(arg.key)
        if isinstance(arg, list) and any(isinstance(item, Lazy) for item in arg):
            return List(*map(refer, arg))
        return arg

    named = getattr(function, "func", function)
    key = new_name(getattr(named, "__name__", "call"))
    return Lazy(key, {key: Task(key, function, *map(refer, args))}, inputs)


def share(value: Any) -> Lazy:
    """Put a value in the graph once for many tasks. Unlike scattered data, it outlives a worker."""
    key = new_name("shared")
    return Lazy(key, {key: DataNode(key, value)})


def tree(merge: Callable[[list[Any]], Any], parts: Sequence[Lazy], fan_in: int = 4) -> Lazy:
    """Merge neighbours, in order, until one value is left."""
    while len(parts) > 1:
        groups = [list(parts[start : start + fan_in]) for start in range(0, len(parts), fan_in)]
        parts = [call(merge, group) if len(group) > 1 else group[0] for group in groups]
    return parts[0]


def graph_of(values: Iterable[Lazy]) -> dict[Key, Any]:
    """The Dask graph that computes `values`."""
    graph: dict[Key, Any] = {}
    seen: set[int] = set()
    pending = list(values)
    while pending:
        value = pending.pop()
        # The chunks of one Dask collection share one mapping.
        if id(value.tasks) not in seen:
            seen.add(id(value.tasks))
            graph.update(value.tasks)
            pending.extend(value.inputs)
    return graph


def evaluate(values: Sequence[Lazy], done: dict[Key, Any]) -> list[Any]:
    """Run what `call` and `share` made, with no scheduler. It holds every result in `done`."""
    for value in values:
        if value.key not in done:
            evaluate(value.inputs, done)
            done[value.key] = value.tasks[value.key](done)
    return [done[value.key] for value in values]

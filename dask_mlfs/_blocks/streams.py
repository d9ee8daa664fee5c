"""Handing one task more chunks than a worker can hold.

Dask starts a task once all its inputs are in one worker's memory. But most chunks come from a few
tasks of their own: read, check, encode. Such a chunk is *detached*. Its tasks leave the graph, and
the task that needs the chunk runs them when its turn comes, so it never waits, spills or travels.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.core
from dask.sizeof import sizeof
from dask.task_spec import DataNode, GraphNode, Task, TaskRef
from dask.typing import Key

from dask_mlfs._blocks.graph import Lazy, call, graph_of
from dask_mlfs._blocks.run import Stored, locate


@dataclass(frozen=True)
class _Recipe:
    key: Key
    tasks: dict[Key, Any]


class ChunkInput(NamedTuple):
    """How a task comes by one chunk."""

    source: Lazy | _Recipe
    needs: dict[Key, Lazy]
    """The stored values that a recipe starts from."""
    held: int
    """The bytes that the task holds for this chunk from its start."""
    worker: str = ""
    """The one that holds most of what the chunk is made from, if any does."""


class _Lineage(NamedTuple):
    """What one chunk is made by, and from."""

    tasks: dict[Key, Any]
    stored: set[Key]


def detach(chunks: Sequence[Lazy], sizes: Sequence[int]) -> list[ChunkInput]:
    """Detach each chunk that shares no work with another."""
    graph = graph_of(chunks)
    lineages, sharing = _trace(graph, chunks)
    uses = Counter(key for lineage in lineages for key in lineage.stored)
    # What every chunk uses, such as a vocabulary, is held once and not for one chunk.
    own_data = [
        [graph.get(key) for key in stored if uses[key] < len(chunks)] for _, stored in lineages
    ]
    located = locate([each for own in own_data for each in own if isinstance(each, TaskRef)])
    chunk_inputs = []
    for number, (chunk, (tasks, stored)) in enumerate(zip(chunks, lineages, strict=True)):
        futures = [each.key for each in own_data[number] if isinstance(each, TaskRef)]
        finished = [located[key] for key in futures if key in located]
        worker = max(finished, default=Stored()).worker
        has_unknown_size = len(finished) < len(futures) or not stored <= graph.keys()
        if number in sharing or has_unknown_size or not tasks:
            chunk_inputs.append(ChunkInput(chunk, {}, sizes[number], worker))
            continue
        needs = {key: Lazy(key, {key: graph[key]}) for key in stored}
        held = _bytes_in([*own_data[number], *tasks.values()])
        held += sum(each.nbytes for each in finished)
        chunk_inputs.append(ChunkInput(_Recipe(chunk.key, tasks), needs, held, worker))
    return chunk_inputs


def _trace(graph: dict[Key, Any], chunks: Sequence[Lazy]) -> tuple[list[_Lineage], set[int]]:
    """Each chunk's lineage, and the numbers of the chunks that share a task.

    A task belongs to the first chunk that reaches it. Others stop there, so each is visited once.
    """
    lineages, sharing = [], set()
    owners: dict[Key, int] = {}
    for number, chunk in enumerate(chunks):
        lineage, pending = _Lineage({}, set()), [chunk.key]
        while pending:
            key = pending.pop()
            inputs = _inputs(graph, key)
            if not inputs and not dask.core.istask(graph.get(key)):
                lineage.stored.add(key)
            elif key not in owners:
                owners[key] = number
                lineage.tasks[key] = graph[key]
                pending += inputs
            elif owners[key] != number:
                sharing |= {number, owners[key]}
        lineages.append(lineage)
    return lineages, sharing


def stream(function: Callable[..., Any], chunk_inputs: Sequence[ChunkInput], *args: Any) -> Lazy:
    """Call `function` later, in one task, with an iterator over the chunks and then `args`."""
    needs = {key: value for chunk_input in chunk_inputs for key, value in chunk_input.needs.items()}
    sources = [chunk_input.source for chunk_input in chunk_inputs]
    return call(_stream, function, sources, tuple(needs), list(needs.values()), *args)


def _stream(
    function: Callable[..., Any],
    sources: list[Any],
    keys: tuple[Key],
    values: list[Any],
    *args: Any,
) -> Any:
    stored = dict(zip(keys, values, strict=True))
    chunks = (_make(each, stored) if isinstance(each, _Recipe) else each for each in sources)
    return function(chunks, *args)


def _inputs(graph: dict[Key, Any], key: Key) -> set[Key]:
    if key not in graph:  # A future that a task takes as an argument.
        return set()
    # `get_dependencies` would leave such futures out of a new-style task's.
    if isinstance(graph[key], GraphNode):
        return set(graph[key].dependencies) - {key}
    return dask.core.get_dependencies(graph, key) - {key}


def _make(recipe: _Recipe, stored: Mapping[Key, Any]) -> Any:
    return dask.core.get(recipe.tasks, recipe.key, dict(stored))


def _bytes_in(node: Any) -> int:
    """Data may be an argument of a task, and is then sent along with it."""
    if isinstance(node, Task):
        return _bytes_in([*node.args, *node.kwargs.values()])
    if type(node) in (list, tuple):
        return sum(map(_bytes_in, node))
    return sizeof(node.value if isinstance(node, DataNode) else node)

"""Progress bars on stderr, one for each pass that takes long enough to need one."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from dask_mlfs._blocks.internals import follow_tasks

_QUIET_SECONDS = 1.0
_shown = ContextVar("show_progress", default=False)


@contextmanager
def show_progress(shown: bool = True) -> Iterator[None]:
    """Draw a progress bar for each long pass over the data, on threads or on a cluster.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> with mlfs.show_progress():
    ...     scores = mlfs.score_features([[0, 1], [1, 1]], [0, 1])
    """
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def track_local(title: str) -> AbstractContextManager[Any]:
    """Follow the local schedulers while the context is open."""
    if not _shown.get():
        return nullcontext()
    from tqdm.dask import TqdmCallback

    return TqdmCallback(**_style(title))


def track_steps(steps: range, title: str) -> Iterable[int]:
    """Follow a loop of many short passes."""
    from tqdm.auto import tqdm

    return tqdm(steps, **_style(title) | {"unit": "round"}) if _shown.get() else steps


def track_cluster(client: Any, futures: list[Any], title: str) -> None:
    """Follow `futures`, and the tasks that they need, until they end."""
    if not _shown.get():
        return
    from tqdm.auto import tqdm

    def update(done: int, total: int) -> None:
        bar.total = total
        bar.update(done - bar.n)

    with tqdm(**_style(title)) as bar:
        follow_tasks(client, futures, update)


def _style(title: str) -> dict[str, Any]:
    return {"desc": title, "delay": _QUIET_SECONDS, "leave": False, "unit": "task"}

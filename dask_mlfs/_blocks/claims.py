"""Temporary files that the next run removes, if this one is killed before it can."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

_SUFFIX = ".lock"


class Claim:
    """A lock beside a `path` that is about to be made. The system drops it when the process ends.

    Making one removes the siblings with the same `prefix` whose locks nobody holds.
    """

    def __init__(self, path: Path, prefix: str) -> None:
        self._lock = _lock_beside(path)
        # Without locks, a folder only goes unswept. If it is unfit to write in, the caller says so.
        with suppress(OSError, NotImplementedError):
            if path.parent.is_dir():
                self._lock.acquire()
                for other in path.parent.glob(f"{prefix}*{_SUFFIX}"):
                    _remove_if_abandoned(other.with_suffix(""))

    def release(self) -> None:
        _discard(self._lock)


def _lock_beside(path: Path) -> FileLock:
    return FileLock(f"{path}{_SUFFIX}", timeout=0, thread_local=False)


def _remove_if_abandoned(path: Path) -> None:
    if not path.exists():  # Its owner may be about to take the lock.
        return
    lock = _lock_beside(path)
    with suppress(OSError):  # A lock that is held raises a TimeoutError.
        lock.acquire()
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
        _discard(lock)


def _discard(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()

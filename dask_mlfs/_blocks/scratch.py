"""Private temporary folders."""

import os
import shutil
import tempfile
import uuid
import weakref
from pathlib import Path

import dask

from dask_mlfs._blocks.claims import Claim

_PREFIX = "dask-mlfs-"
_alive: weakref.WeakSet["Scratch"] = weakref.WeakSet()


def temporary_folder() -> Path:
    """Where temporary files go."""
    return Path(dask.config.get("temporary-directory", None) or tempfile.gettempdir())


class Scratch:
    """A folder that lasts as long as this object, or until `remove` is called."""

    def __init__(self) -> None:
        temporary_folder().mkdir(parents=True, exist_ok=True)
        self.path = temporary_folder().resolve() / f"{_PREFIX}{uuid.uuid4().hex[:16]}"
        claim = Claim(self.path, _PREFIX)
        self.remove = weakref.finalize(self, _remove, self.path, claim, os.getpid())
        self.path.mkdir(mode=0o700)
        _alive.add(self)


def remove_all() -> None:
    """For a process that is about to end without Python's own cleaning up."""
    for scratch in list(_alive):
        scratch.remove()


def _remove(path: Path, claim: Claim, owner: int) -> None:
    if os.getpid() == owner:  # A forked child has a copy of the object, but not its own folder.
        shutil.rmtree(path, ignore_errors=True)
        claim.release()

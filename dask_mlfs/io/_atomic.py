"""Output that appears whole or not at all, and never silently replaces something else."""

import errno
import os
import posixpath
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fsspec import AbstractFileSystem
from fsspec.core import has_magic
from fsspec.implementations.local import LocalFileSystem, make_path_posix

from dask_mlfs._blocks.claims import Claim
from dask_mlfs.io._storage import Location, StorageOptions, locate

IsOurs = Callable[[AbstractFileSystem, str], bool]

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextmanager
def whole_or_nothing(
    location: Location,
    *,
    overwrite: bool = False,
    folder: bool = False,
    is_ours: IsOurs | None = None,
    storage_options: StorageOptions = None,
) -> Iterator[tuple[AbstractFileSystem, str]]:
    """Give an empty file or `folder` beside `location`, and move it there if the block succeeds.

    Its path is absolute and ends with the target's name, so suffixes mean the same in both.
    Even with `overwrite`, a folder with content is replaced only if `is_ours(fs, path)`.
    """
    name = os.fspath(location)
    fs, target = locate(name, storage_options)
    if isinstance(fs, LocalFileSystem):
        # Write through a link, and leave the link be.
        target = make_path_posix(os.path.realpath(target))
    elif has_magic(target):
        raise ValueError(f"cannot write {name}: fsspec would take *, ? or [ in it for a pattern")

    def require_vacant() -> None:
        if fs.exists(target) and (cause := _refusal(fs, target, overwrite, folder, is_ours)):
            raise FileExistsError(f"{name} {cause}")

    require_vacant()
    draft = _beside(target, "draft")
    claim = Claim(Path(draft), ".draft-") if isinstance(fs, LocalFileSystem) else None
    try:
        _create(fs, draft, folder, name)
        yield fs, draft
        require_vacant()
        _move(fs, draft, target, folder)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OSError(error.errno, f"cannot write {name}: {os.strerror(error.errno)}") from None
    finally:
        with suppress(OSError):
            if folder and isinstance(fs, LocalFileSystem):
                # Tasks that are still running would add files while it is being emptied.
                draft = str(Path(draft).rename(_beside(target, "dropped")))
            fs.rm(draft, recursive=True)
        if claim:
            claim.release()


def _refusal(
    fs: AbstractFileSystem, target: str, overwrite: bool, folder: bool, is_ours: IsOurs | None
) -> str | None:
    """Why what is at `target` must stay, if it must."""
    if fs.isdir(target):
        if not folder:
            return "is a folder; name a file to write"
        if fs.ls(target) and not (is_ours and is_ours(fs, target)):
            return (
                "is a folder of other files, which not even overwrite=True (--overwrite) replaces"
            )
    elif not fs.isfile(target):
        return "is neither a file nor a folder; choose another name"
    return None if overwrite else "exists; pass overwrite=True (--overwrite) to replace it"


def _beside(target: str, role: str) -> str:
    parent, name = posixpath.split(target)
    # The end of the name has the suffixes. All of it could pass the system's limit on length.
    return posixpath.join(parent, f".{role}-{uuid.uuid4().hex[:12]}-{name[-40:]}")


def _create(fs: AbstractFileSystem, draft: str, folder: bool, name: str) -> None:
    try:
        if folder:
            fs.mkdir(draft, create_parents=False)
        else:
            fs.touch(draft)
    except FileNotFoundError:
        parent = posixpath.dirname(draft)
        raise FileNotFoundError(f"cannot write {name}: there is no folder {parent}") from None
    except OSError as error:
        raise type(error)(f"cannot write {name}: {error.strerror or error}") from None


def _move(fs: AbstractFileSystem, draft: str, target: str, folder: bool) -> None:
    if not (folder and fs.exists(target)):
        _rename(fs, draft, target, folder)
        return
    # No system swaps two folders in one step, so keep the old one until the new one is in place.
    old = _beside(target, "old")
    _rename(fs, target, old, folder)
    try:
        _rename(fs, draft, target, folder)
    except BaseException:
        _rename(fs, old, target, folder)
        raise
    fs.rm(old, recursive=True)


def _rename(fs: AbstractFileSystem, source: str, target: str, folder: bool) -> None:
    if not (folder and fs.async_impl):
        fs.mv(source, target, recursive=folder)
        return
    # An object store has no folders, and its `mv` fails on the folder's own name.
    fs.invalidate_cache()  # Workers wrote some of the files.
    files = fs.find(source)
    try:
        fs.copy(files, [target + file.removeprefix(source) for file in files])
    except BaseException:
        with suppress(OSError):
            fs.rm(target, recursive=True)
        raise
    fs.rm(source, recursive=True)

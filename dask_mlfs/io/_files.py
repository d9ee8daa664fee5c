"""Finding files and opening them, wherever they are and however they are compressed."""

import io
import lzma
import os
import posixpath
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

import dask
import fsspec
from fsspec.utils import infer_compression

from dask_mlfs.io._errors import ReadError

Location = str | os.PathLike[str]

MAX_LINE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class File:
    """A file that any worker can open. `name` is what messages call it."""

    fs: fsspec.AbstractFileSystem
    path: str
    name: str

    @classmethod
    def at(cls, location: Location) -> "File":
        fs, path = fsspec.url_to_fs(os.fspath(location))
        return cls(fs, path, os.fspath(location))

    @property
    def compression(self) -> str | None:
        return infer_compression(self.path)

    @property
    def plain_name(self) -> PurePosixPath:
        """The name without its folder or its compression suffix."""
        path = PurePosixPath(self.path)
        return PurePosixPath(path.stem if self.compression else path.name)

    def sibling(self, name: str) -> "File":
        return File(self.fs, posixpath.join(posixpath.dirname(self.path), name), name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        try:
            if self.compression == "zip":
                self._require_one_member()
            with fsspec.core.OpenFile(self.fs, self.path, compression=self.compression) as stream:
                # Remote files have no readline that takes a limit.
                yield io.BufferedReader(stream)
        except (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
            # gzip and bz2 report bad data as a plain OSError, which has no errno.
            from_system = isinstance(error, FileNotFoundError) or getattr(error, "errno", None)
            if from_system or not self.compression:
                raise
            cause = f"the {self.compression} data is damaged or cut short ({error})"
            raise ReadError(self.name, None, cause) from None

    def read_line(self, stream: IO[bytes]) -> bytes:
        """The rest of the current line, in bounded memory."""
        line = stream.readline(MAX_LINE_BYTES + 1)
        if len(line) > MAX_LINE_BYTES:
            raise ReadError(self.name, None, f"a line is longer than {MAX_LINE_BYTES >> 20} MiB")
        return line

    def seekable(self) -> "File":
        """This file or, if it is compressed, a plain copy that lasts while it is referred to."""
        if not self.compression:
            return self
        folder = dask.config.get("temporary-directory", None)
        handle, path = tempfile.mkstemp(prefix="dask-mlfs-", dir=folder)
        copy = replace(File.at(path), name=self.name)
        weakref.finalize(copy, Path(path).unlink, missing_ok=True)
        with os.fdopen(handle, "wb") as target, self.open() as stream:
            shutil.copyfileobj(stream, target)
        return copy

    def _require_one_member(self) -> None:
        with self.fs.open(self.path) as raw, zipfile.ZipFile(raw) as archive:
            members = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        if len(members) != 1:
            cause = f"the archive has {len(members)} members; name one as zip://MEMBER::{self.name}"
            raise ReadError(self.name, None, cause)


def find_files(source: Location | Iterable[Location], suffixes: Collection[str]) -> list[File]:
    """The files of `source`. A folder or a glob gives those with one of `suffixes`, by name."""
    locations = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not locations:
        raise ValueError("source is empty; pass at least one file")
    return [file for location in locations for file in _expand(File.at(location), suffixes)]


def _expand(given: File, suffixes: Collection[str]) -> list[File]:
    fs = given.fs
    if fs.isfile(given.path):
        return [given]
    paths = fs.ls(given.path, detail=False) if fs.isdir(given.path) else fs.glob(given.path)
    if not paths:
        raise FileNotFoundError(f"no file is at {given.name}")
    files = [File(fs, path, path) for path in sorted(paths)]
    files = [file for file in files if _is_data(file.plain_name, suffixes)]
    if not files:
        raise FileNotFoundError(f"{given.name} has no {' or '.join(suffixes)} file")
    return files


def _is_data(name: PurePosixPath, suffixes: Collection[str]) -> bool:
    return name.suffix.lower() in suffixes and not name.name.startswith(".")

"""Finding files and opening them, wherever they are and however they are compressed."""

import io
import lzma
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import unquote

import fsspec
import pyarrow as pa
from dask.utils import natural_sort_key
from fsspec.utils import infer_compression

from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._storage import Location, StorageOptions, locate

MAX_LINE_BYTES = 64 * 2**20
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
ENCODING_ADVICE = "pass encoding= (--encoding), such as cp1252 or utf-16"


@dataclass(frozen=True)
class File:
    """A file that any worker can open. `name` is what messages call it.

    Text in another `encoding` than UTF-8 is opened as UTF-8.
    """

    fs: fsspec.AbstractFileSystem
    path: str
    name: str
    encoding: str | None = None
    partition_keys: tuple[tuple[str, str], ...] = ()
    """Those of the folders that it lies in, such as year=2024."""
    content: bytes | None = field(default=None, repr=False)
    """What is opened in place of the stored bytes."""
    storage_options: StorageOptions = field(default=None, repr=False, compare=False)
    """For a file that goes with it and lies elsewhere, such as that of its labels."""

    @classmethod
    def at(cls, location: Location, storage_options: StorageOptions = None) -> "File":
        fs, path = locate(location, storage_options)
        return cls(fs, path, os.fspath(location))

    def holding(self, content: bytes, name: str) -> "File":
        """The same file, converted to another format."""
        return File(self.fs, self.path, name, content=content)

    @cached_property
    def compression(self) -> str | None:
        compression = infer_compression(self.path)
        if compression and ".parquet." in self.path and self.fs.head(self.path, 4) == b"PAR1":
            return None  # The suffix tells of its pages.
        return compression

    @property
    def plain_name(self) -> PurePosixPath:
        return plain_name(self.path)

    @property
    def size(self) -> int:
        """The bytes that it takes as stored, or 0 if the server does not tell."""
        return self.fs.size(self.path) or 0

    @property
    def allows_ranges(self) -> bool:
        """Whether reading can start anywhere. Not every web server lets it."""
        converted = self.compression or self.encoding or self.content is not None
        return not (converted or "http" in self.fs.protocol)

    def sibling(self, name: str) -> "File":
        return File(self.fs, posixpath.join(posixpath.dirname(self.path), name), name)

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The decompressed bytes."""
        if self.content is not None:
            yield io.BufferedReader(io.BytesIO(self.content))
            return
        try:
            if self.compression == "zip":
                self._require_one_member()
            with fsspec.core.OpenFile(self.fs, self.path, compression=self.compression) as stream:
                if self.encoding:
                    stream = pa.transcoding_input_stream(
                        pa.PythonFile(stream, "r"), self.encoding, "utf-8"
                    )
                # Remote files have no readline that takes a limit.
                yield io.BufferedReader(stream)
        except UnicodeError as error:
            cause = f"the text is not {self.encoding or 'UTF-8'} ({error}); {ENCODING_ADVICE}"
            raise ReadError(self.name, None, cause) from None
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

    def lines(self, stream: IO[bytes]) -> Iterator[bytes]:
        return iter(lambda: self.read_line(stream), b"")

    def _require_one_member(self) -> None:
        with self.fs.open(self.path) as raw, zipfile.ZipFile(raw) as archive:
            members = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        if len(members) != 1:
            cause = f"the archive has {len(members)} members; name one as zip://MEMBER::{self.name}"
            raise ReadError(self.name, None, cause)


def plain_name(location: Location) -> PurePosixPath:
    """The name without its folder or its compression suffix."""
    path = PurePosixPath(location)
    return PurePosixPath(path.stem if infer_compression(path.name) else path.name)


def find_files(location: Location, storage_options: StorageOptions) -> File | list[File]:
    """The file at `location`, or those of a folder or a glob, by name. There may be none."""
    given = File.at(location, storage_options)
    fs = given.fs
    if fs.isfile(given.path):
        if given.plain_name.suffix.lower() in (".tar", ".tgz"):
            cause = f"it is an archive; name its members, as in tar://*.csv::{given.name}"
            raise ReadError(given.name, None, cause)
        return given
    if fs.isdir(given.path):
        root, paths = given.path, list(_files_below(fs, given.path))
    else:
        root = posixpath.dirname(re.split(r"[*?[]", given.path)[0])
        entries = fs.glob(given.path, detail=True).values()
        paths = [entry["name"] for entry in entries if entry["type"] != "directory"]
    if paths and fs.isdir(posixpath.join(root, "_delta_log")):
        cause = "a Delta table keeps the files of removed rows; export it as Parquet"
        raise ReadError(given.name, None, cause)
    files = []
    for path in sorted(paths, key=natural_sort_key):
        *folders, name = path.removeprefix(root).strip("/").split("/")
        if not any(map(_is_hidden, [*folders, name])):
            keys = [unquote(folder).partition("=")[::2] for folder in folders if "=" in folder]
            keys = [(key, value.replace(_NO_PARTITION, "")) for key, value in keys]
            files.append(File(fs, path, path, partition_keys=tuple(keys)))
    return files


def _files_below(fs: fsspec.AbstractFileSystem, folder: str) -> Iterator[str]:
    """Of the subfolders, only partitions hold the same table."""
    for entry in fs.ls(folder, detail=True):
        path = entry["name"].rstrip("/")
        if entry["type"] != "directory":
            yield path
        elif "=" in posixpath.basename(path) and path != folder.rstrip("/"):
            yield from _files_below(fs, path)


def _is_hidden(name: str) -> bool:
    """Spark and Hadoop leave _SUCCESS, _temporary and .crc files among their parts."""
    return name.startswith((".", "_"))

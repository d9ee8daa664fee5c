"""A ZIP file of one JSON manifest and numbered .npy arrays, none of whose claims are trusted."""

import json
import math
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from numpy.lib import format as npy

from dask_mlfs._core.arrays.csr import Array

MAX_MANIFEST_BYTES = 2**24
MAX_ARRAY_BYTES = 2**34
PLAIN_KINDS = "biufUSMm"

_MANIFEST = "manifest.json"
_FIRST_NAME_AT = 30
_MOST_DEFLATED = 2**20
_MOST_INFLATION = {ZIP_STORED: 1, ZIP_DEFLATED: 1032}


def write_archive(file: IO[bytes], manifest: dict[str, Any], arrays: list[Array]) -> None:
    """The same content gives the same bytes: entries carry no dates."""
    text = json.dumps(manifest, indent=1, allow_nan=False).encode()
    _require_within_limits(len(text), sum(array.nbytes for array in arrays))
    with ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo(_MANIFEST), text, ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            entry = ZipInfo(f"{number}.npy")
            # Deflating many weights, or their indices, takes seconds and saves little.
            deflates = array.nbytes <= _MOST_DEFLATED or array.dtype.kind not in "fi"
            entry.compress_type = ZIP_DEFLATED if deflates else ZIP_STORED
            with archive.open(entry, "w", force_zip64=True) as stream:
                npy.write_array(stream, array, version=(1, 0), allow_pickle=False)


def begins_as_archive(head: bytes) -> bool:
    """Workbooks and .npz files are ZIP files too, but their first entry has another name."""
    return head.startswith(b"PK\x03\x04") and head[_FIRST_NAME_AT:].startswith(_MANIFEST.encode())


class ArchiveReader:
    """Checks each size before it allocates, and gives each entry once, so that the limits hold."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._zip = ZipFile(file)
        entries = self._zip.infolist()
        if sum(entry.compress_size for entry in entries) > size or any(
            entry.file_size > entry.compress_size * _MOST_INFLATION.get(entry.compress_type, -1)
            for entry in entries
        ):
            raise ValueError("its entries claim more bytes than it can hold")
        self._unread = {entry.filename: entry for entry in entries}
        self._manifest = self._take(_MANIFEST)
        array_bytes = sum(entry.file_size for entry in self._unread.values())
        _require_within_limits(self._manifest.file_size, array_bytes)

    def manifest(self) -> Any:
        with self._zip.open(self._manifest) as stream:
            return json.loads(stream.read(self._manifest.file_size))

    def array(self, number: int) -> Array:
        entry = self._take(f"{number}.npy")
        with self._zip.open(entry) as stream:
            if npy.read_magic(stream) != (1, 0):
                raise ValueError(f"{entry.filename} is not of .npy version 1.0")
            shape, _, dtype = npy.read_array_header_1_0(stream)
            if dtype.kind not in PLAIN_KINDS or not dtype.itemsize:
                raise ValueError(f"{entry.filename} holds {dtype}, which is not plain data")
            if math.prod(shape) * dtype.itemsize != entry.file_size - stream.tell():
                raise ValueError(f"{entry.filename} claims the shape {shape}, which it has not")
            stream.seek(0)
            return npy.read_array(stream).astype(dtype.newbyteorder("="), copy=False)

    def _take(self, name: str) -> ZipInfo:
        if name not in self._unread:
            raise ValueError(f"{name} is missing")
        return self._unread.pop(name)


def _require_within_limits(manifest_bytes: int, array_bytes: int) -> None:
    if manifest_bytes > MAX_MANIFEST_BYTES or array_bytes > MAX_ARRAY_BYTES:
        raise ValueError(
            f"the model has {manifest_bytes:,} bytes of manifest and {array_bytes:,} of arrays, "
            f"and the limits are {MAX_MANIFEST_BYTES >> 20} MiB and {MAX_ARRAY_BYTES >> 30} GiB"
        )

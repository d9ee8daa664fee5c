"""Which of fsspec's drivers gets which of the `storage_options`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import fsspec

Location = str | os.PathLike[str]
StorageOptions = Mapping[str, Any] | None


def locate(
    location: Location, storage_options: StorageOptions
) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of a location, and the path in it. It sees no other protocol's options."""
    options = options_by_protocol(storage_options, [location])
    own = {name: options[name] for name in _protocols(location) if name in options}
    fs, path = fsspec.url_to_fs(os.fspath(location), **own)
    return fs, path


def options_by_protocol(storage_options: StorageOptions, used: Iterable[object]) -> dict[str, Any]:
    """The options, each under its protocol. One that is under none is for the URLs among `used`.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.io.options_by_protocol({"anon": True}, ["s3://bucket/news.csv", "names.tsv"])
    {'s3': {'anon': True}}
    """
    given = storage_options or {}
    known = {*fsspec.available_protocols(), *fsspec.registry}
    placed = {name: value for name, value in given.items() if name in known}
    loose = {name: value for name, value in given.items() if name not in known}
    if not loose:
        return placed
    locations = [each for each in used if isinstance(each, str | os.PathLike)]
    remote = sorted({_protocols(each)[0] for each in locations} - {"file", "local"})
    if len(remote) > 1:  # A guess could send one service's secret to another.
        shape = ", ".join(f'"{protocol}": {{...}}' for protocol in remote)
        raise ValueError(
            f"The URLs have several protocols, so storage_options (--storage-options) must say "
            f"which one gets {', '.join(loose)}. Write {{{shape}}}."
        )
    [protocol] = remote or ["file"]
    return placed | {protocol: loose | placed.get(protocol, {})}


def _protocols(location: Location) -> list[str]:
    """A chain such as zip://news.csv::s3://bucket/all.zip has several."""
    url = os.fspath(location)
    if "://" not in url:
        return ["file"]
    return [link.partition("://")[0] for link in url.split("::")]

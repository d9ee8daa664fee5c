"""The files that a command names, wherever they are."""

import argparse
import json
from typing import Any

import dask_mlfs as mlfs

_FILE_OPTIONS = (
    "data",
    "test",
    "model",
    "labels",
    "label_names",
    "stop_words",
    "include",
    "exclude",
    "output",
    "report",
)


def json_object(text: str) -> dict[str, Any]:
    """An option's type: {"anon": true}."""
    found = json.loads(text)
    if not isinstance(found, dict):
        raise ValueError(text)
    return found


def settle_storage_options(options: argparse.Namespace) -> None:
    """Tie the options to their protocol here, where all the command's files are known."""
    if not options.storage_options:
        return
    used: list[object] = []
    for name in _FILE_OPTIONS:
        value = getattr(options, name, None)
        used += value if isinstance(value, list) else [value]
    options.storage_options = mlfs.io.options_by_protocol(options.storage_options, used)


def writing(options: argparse.Namespace) -> dict[str, Any]:
    """What every function that writes a file takes."""
    return {"overwrite": options.overwrite, "storage_options": options.storage_options}


def read_text(location: str, options: argparse.Namespace) -> str:
    fs, path = mlfs.io.locate(location, options.storage_options)
    try:
        return str(fs.cat_file(path), "utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{location} is not UTF-8 text. Save it as UTF-8.") from None

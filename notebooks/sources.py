"""The notebooks' data: real where DASK_MLFS_DATA or the network has it, and generated otherwise."""

import os
from pathlib import Path

import pooch

import dask_mlfs as mlfs

_COOKING = "cooking.stackexchange.txt"
_COOKING_URL = "https://dl.fbaipublicfiles.com/fasttext/data/cooking.stackexchange.tar.gz"


def cooking() -> mlfs.Dataset:
    """Questions' titles and their tags."""
    path = Path(os.environ.get("DASK_MLFS_DATA", ""), "text", f"{_COOKING}.gz")
    try:
        if not path.is_file():
            unpack, cache = pooch.Untar([_COOKING]), pooch.os_cache("dask-mlfs")
            [path] = pooch.retrieve(_COOKING_URL, None, path=cache, processor=unpack)
    except OSError:
        print("On GENERATED documents: the cooking corpus is not at hand, and cannot be fetched.")
        return mlfs.datasets.make_text()
    print("On real data: questions and tags by the users of Seasoned Advice, CC BY-SA 3.0.")
    return mlfs.read(path)


def mulan(name: str) -> mlfs.Dataset:
    """A Mulan set, with its training and test rows together."""
    try:
        data = mlfs.read(name)
    except OSError:
        print(f"On GENERATED word counts: {name} is not at hand, and cannot be fetched.")
        return mlfs.datasets.make_text(2000, vectorized=True, random_state=len(name))
    print(f"On real data: {name}, from the Mulan collection of Tsoumakas et al.")
    return data

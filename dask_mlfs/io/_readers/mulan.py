"""The Mulan benchmark sets, by name."""

import os
from pathlib import Path

_COMMIT = "43f6389095ad71984264db4387a8074b22bc7d4a"
_URL = f"https://raw.githubusercontent.com/tsoumakas/mulan/{_COMMIT}/data/multi-label"

# For each set, the SHA-256 of its list of labels, its training part and its test part.
_SETS = {
    "bibtex": {
        "bibtex.xml": "08fe20013c1e75dcf1888c185f5187c95e76495b8518ce289b4d3afce38d1232",
        "bibtex-train.arff": "8dcc9de6e0b2cebaec8c1f4fac78431adeeb73cfd3ab879b530a66d366e59174",
        "bibtex-test.arff": "9b03329cde64d3f994bdf7fbbac3f3b10fe185c311cb9ae725475f59c7f3f922",
    },
    "corel5k": {
        "Corel5k.xml": "54ef6a6ccb7ca9b77524052b34b306d5d501661a5609b9d1cc7085b2b597679d",
        "Corel5k-train-sparse.arff": (
            "19eb253c447144bea74ffa86b4731a56022addae2ba7d0aab72ad07fdc02e9b3"
        ),
        "Corel5k-test-sparse.arff": (
            "e8f8e9cd052c43ba7bdfdf99d242f461fc8c2a03163466d921e576887b51d8a7"
        ),
    },
    "emotions": {
        "emotions.xml": "dbce8e6ccbbb2fcbfd9e9edbb230d7ed12692c6e13f59fdbc0161fa9b6cf2dc0",
        "emotions-train.arff": "bbe704106c79bb8fb99c1d1d2e9bde081d6a2daeb01f100862f11fd91a3c1f98",
        "emotions-test.arff": "f13d4b746b7b5c8eb484bd751d6ac463d4560dff998a93516a5c1fe35daf6c8f",
    },
    "enron": {
        "enron.xml": "ed40c92d7f613eed51714912cab10dddc4ce456262137d8fef230d44c7f4457b",
        "enron-train.arff": "2988cefc1cdf7a8004a20ef84615cc8fa1b5d7434c16687283b41454e2d9d194",
        "enron-test.arff": "2f3aad54a8f54caaab4ab01246fe9dd385ba944a2633028f52747b57eac5474e",
    },
    "medical": {
        "medical.xml": "51fa9d5c09e48caff3f0a0c75db1c9aa85944f8e35451f3ad8bd56fc422286ce",
        "medical-train.arff": "c764f45756ab1c553b8b4eaaf5605a5610a43bbbcf37492d0f1a12bf9c9e2244",
        "medical-test.arff": "6be472e75a6c0b0916187f343a398011b1b26f8f0ddc682c575312ad3532f6c4",
    },
    "scene": {
        "scene.xml": "55d8b247b949ad5c52e5a73d8c6775ec6e5469ce9682465b45b333b68ee4bcc5",
        "scene-train.arff": "b53ba93bdf412de922e3960389bcee24744fa3e872ce610511fc1d750888b64d",
        "scene-test.arff": "ea38d20296b3ff7e220f477a3b802a9bcb2d768881fe6ee163efbc97ea527a42",
    },
    "tmc2007": {
        "tmc2007-500.xml": "cb6a67c8ae72fd9b47d89f77aa5b7f6cafb4ba9c20b1124c65a95a3f2caec38d",
        "tmc2007-500-train.arff": (
            "edfe7b7615c6f80e54c92a214437610d1ae36560c5cc6c4253b51c434d258273"
        ),
        "tmc2007-500-test.arff": "b24f9c3f1eba77c9da0bbaff093ba41d331b7351be0167a8e1e3852c62e25e38",
    },
    "yeast": {
        "yeast.xml": "c3056cc26444b5158b1588d1b73bec9c45429e10f0957ad085903423cb81f247",
        "yeast-train.arff": "e759dc991ff54694a4ff9c4314f3be0d6fd2b1994a4b563f57e416394c6aebbd",
        "yeast-test.arff": "4aaac102bff9669a765bf0b378602e5cc8c3b181048282e2f003117b496d552a",
    },
}


def fetch(name: str) -> list[Path] | None:
    """The ARFF files of a set such as `bibtex` or `bibtex-train`, or None if no set has that name.

    The XML file that names their labels lies beside them. They come from `$DASK_MLFS_DATA/mulan`
    if it has them, and are otherwise downloaded once.
    """
    set_name, dash, part = name.lower().partition("-")
    if set_name not in _SETS or (dash and part not in ("train", "test")):
        return None
    xml, train, test = _SETS[set_name]
    parts = {"": [train, test], "train": [train], "test": [test]}[part]
    needed = [xml, *parts]
    folder = _at_hand(set_name, needed) or _download(set_name, needed)
    return [folder / file for file in parts]


def _at_hand(set_name: str, files: list[str]) -> Path | None:
    if not (data := os.environ.get("DASK_MLFS_DATA")):
        return None
    folder = Path(data, "mulan", set_name)
    return folder if all((folder / file).is_file() for file in files) else None


def _download(set_name: str, files: list[str]) -> Path:
    import pooch  # Slow to import, and seldom needed.

    base_url = (os.environ.get("DASK_MLFS_MULAN_URL") or _URL).rstrip("/")
    cache = os.environ.get("DASK_MLFS_CACHE") or pooch.os_cache("dask-mlfs")
    folder = Path(cache, "mulan", set_name).expanduser()
    for file in files:
        url = f"{base_url}/{set_name}/{file}"
        try:
            pooch.retrieve(url, f"sha256:{_SETS[set_name][file]}", file, folder)
        except (OSError, ValueError) as error:
            raise OSError(
                f"cannot download {url}: {error}\nSet DASK_MLFS_MULAN_URL to a mirror, or "
                f"DASK_MLFS_DATA to a folder that has mulan/{set_name}/{file}."
            ) from None
    return folder

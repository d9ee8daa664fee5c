"""Time `read` on Bibtex with its rows repeated, against liac-arff and scikit-learn.

DASK_MLFS_DATA=... python benchmarks/reading.py
"""

import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import arff
import dask
from corpora import data_folder
from sklearn.datasets import load_svmlight_file
from timing import best_times, race

import dask_mlfs as mlfs
from dask_mlfs.io._write import write_libsvm

HEADER = re.compile(rb"(?ims).*?^@data\s*|(?:#[^\n]*\n)*")


def repeat_rows(source: Path, folder: Path, times: int) -> Path:
    content = source.read_bytes()
    end = HEADER.match(content).end()
    target = folder / f"bibtex-x{times}{source.suffix}"
    target.write_bytes(content[:end] + (content[end:].rstrip() + b"\n") * times)
    return target


def with_mlfs(path: Path) -> None:
    data = mlfs.read(path)
    dask.compute(data.X, data.Y)


def with_liac(path: Path) -> None:
    with path.open(encoding="utf-8") as stream:
        arff.load(stream, encode_nominal=True, return_type=arff.COO)


def compare(job: str, source: Path, folder: Path, peer: str, with_peer) -> None:
    with_mlfs(source)  # Compiles the parser.
    small, large = (repeat_rows(source, folder, times) for times in (10, 100))
    race(f"{job}, Bibtex x10", partial(with_mlfs, small), peer, partial(with_peer, small), rounds=3)
    [seconds] = best_times(partial(with_mlfs, large), rounds=3)
    print(f"| {job}, Bibtex x100 | {seconds:.3f} | | | |", flush=True)


def main() -> None:
    bibtex = data_folder() / "mulan/bibtex/bibtex-train.arff"
    print("| job | dask-mlfs, s | peer | peer, s | speed-up |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(bibtex.with_name("bibtex.xml"), folder)
        compare("sparse ARFF", bibtex, folder, "liac-arff", with_liac)
        write_libsvm(mlfs.read(bibtex), folder / "bibtex.svm")
        with_scikit_learn = partial(load_svmlight_file, multilabel=True)
        compare("LIBSVM", folder / "bibtex.svm", folder, "scikit-learn", with_scikit_learn)


if __name__ == "__main__":
    main()

"""Time `read` against liac-arff on an ARFF file whose rows are repeated.

python benchmarks/reading.py bibtex-train.arff --labels bibtex.xml --repeat 10 100
"""

import argparse
import re
import tempfile
import timeit
from pathlib import Path

import arff
import dask

import dask_mlfs as mlfs


def repeat_rows(source: Path, target: Path, times: int) -> None:
    header, rows = re.split(rb"(?im)^@data\s*$", source.read_bytes(), maxsplit=1)
    target.write_bytes(header + b"@data\n" + (rows.strip() + b"\n") * times)


def with_mlfs(path: Path, labels: list[str]) -> None:
    data = mlfs.read(path, labels=labels)
    dask.compute(data.X, data.Y)


def with_liac(path: Path, sparse: bool) -> None:
    with path.open(encoding="utf-8") as stream:
        arff.load(stream, encode_nominal=True, return_type=arff.COO if sparse else arff.DENSE)


def compare(path: Path, labels: list[str], sparse: bool) -> str:
    ours = min(timeit.repeat(lambda: with_mlfs(path, labels), number=1, repeat=3))
    theirs = min(timeit.repeat(lambda: with_liac(path, sparse), number=1, repeat=3))
    return f"{path.stat().st_size / 1e6:.0f} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="an uncompressed ARFF file")
    parser.add_argument("--labels", help="a Mulan XML file, if it is not beside the data")
    parser.add_argument("--repeat", type=int, nargs="+", default=[10])
    args = parser.parse_args()

    data = mlfs.read(args.file, labels=args.labels)  # Also compiles the parser.
    sparse = hasattr(data.X.blocks[0].compute(), "nnz")
    print("| repeats | MB | dask-mlfs, s | liac-arff, s | speed-up |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "repeated.arff")
        for times in args.repeat:
            repeat_rows(args.file, path, times)
            print(f"| {times} | {compare(path, data.label_names, sparse)} |")


if __name__ == "__main__":
    main()

"""Tens of thousands of labels: all of tib, beside napkinXC, and how selection grows with labels.

Prints the tables in docs/results.md.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dask
import numpy as np
import peer_taggers
import polars as pl
import psutil
from tagged_text import write_corpus
from taggers import megabytes
from timing import best_times, peaks, resident

import dask_mlfs as mlfs

SMALL_WORKERS = ("--workers", 2, "--memory-limit", "1GB")


def cold(job: str, *arguments) -> None:
    """Print the seconds of a new process, and its peak memory without any workers'."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with peaks(lambda: resident(process), 0.1) as highest:
        errors = process.communicate()[1]
    assert not process.returncode, errors.decode()
    print(f"{job}: {time.perf_counter() - start:.1f} s, {highest[0] / 1e9:.1f} GB", flush=True)


def quality(top_five: list[list[str]], truth: list[list[str]]) -> str:
    hits = np.array([[n in own for n in top] for top, own in zip(top_five, truth, strict=True)])
    discounts = 1 / np.log2(np.arange(2, 7))
    ideal = np.r_[1, discounts.cumsum()][[min(len(own), 5) for own in truth]]
    return (
        f"P@1 {100 * hits[:, 0].mean():.1f}, nDCG@5 {100 * np.mean(hits @ discounts / ideal):.1f}"
    )


def our_top_five(path: Path, texts: list[str]) -> list[list[str]]:
    model = mlfs.load_model(path)
    return model[-1].label_names_[model[-1].predict_top(model[:-1].transform(texts))].tolist()


def napkin_top_five(folder: Path, texts: list[str]) -> list[list[str]]:
    from napkinxc.models import PLT

    vectorizer, names = pickle.loads((folder / "vocabulary").read_bytes())
    top = PLT(str(folder / "model")).predict(vectorizer.transform(texts), top_k=5)
    return np.array(names)[top].tolist()


def measure(name: str, top_five, path: Path, test: Path) -> None:
    """Prediction is timed from the saved model and the raw text."""
    table, start = pl.read_parquet(test), time.perf_counter()
    top = top_five(path, table["text"].to_list())
    seconds = time.perf_counter() - start
    found = quality(top, table["labels"].to_list())
    print(f"{name}: {found}, {megabytes(path):.0f} MB, predicts in {seconds:.1f} s", flush=True)


def ours(train: Path, test: Path, folder: Path, *where) -> None:
    model = folder / "model.mlfs"
    cold("select -k 5000", "-m", "dask_mlfs", "select", train, "-k", 5000, *where)
    cold("keywords", "-m", "dask_mlfs", "keywords", train, *where)
    cold("train", "-m", "dask_mlfs", "train", train, "-o", model, "--overwrite", *where)
    cold("predict", "-m", "dask_mlfs", "predict", model, test, *where)
    mlfs.load_model(model).predict(["Load the kernels."])
    measure("dask-mlfs", our_top_five, model, test)


def workers(train: Path, test: Path, folder: Path) -> None:
    ours(train, test, folder, *SMALL_WORKERS)


def napkin(train: Path, test: Path, folder: Path) -> None:
    cold("napkinXC", peer_taggers.__file__, "napkinXC", train, folder / "napkin")
    measure("napkinXC", napkin_top_five, folder / "napkin", test)


def as_titles(train: Path, test: Path, folder: Path) -> tuple[Path, Path]:
    """630,000 runs of ten words from tib's abstracts, with the 25,000 commonest labels."""
    table = pl.read_parquet(train)
    counts = table["labels"].explode().value_counts().sort("count", "labels", descending=True)
    common = pl.element().is_in(counts["labels"][:25_000].to_list())
    labels = pl.col("labels").list.eval(pl.element().filter(common))
    runs = pl.col("text").str.extract_all(r"(\S+\s+){10}")
    paths = folder / "titles.parquet", folder / "test-titles.parquet"
    table = table.select(runs.list.head(8), labels).explode("text").drop_nulls()
    table.head(630_000).write_parquet(paths[0])
    pl.read_parquet(test).select(runs.list.first(), "labels").drop_nulls().write_parquet(paths[1])
    return paths


def growth(*_) -> None:
    """The same rows and number of assignments, over ten times the labels each time."""
    for n_labels in (300, 3000, 30_000):
        data = mlfs.datasets.make_matrix(100_000, 200_000, n_labels, n_relevant=30_000)
        X, Y = dask.compute(data.X, data.Y)
        selectors = [mlfs.make_selector(name, 1000, 0) for name in ("dmmc", "ig")]
        dmmc, ig = (best_times(lambda s=s, X=X, Y=Y: s.fit(X, Y))[0] for s in selectors)
        print(f"{n_labels:,} labels, {Y.nnz:,} assignments: DMMCEFS {dmmc:.2f} s, ig {ig:.2f} s")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (ours, napkin, workers, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--titles", action="store_true", help="cut tib into 630,000 short texts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        files = write_corpus("tib", Path(name))
        files = as_titles(*files, Path(name)) if options.titles else files
        for job in options.jobs:
            jobs[job](*files, Path(name))

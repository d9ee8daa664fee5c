"""Inputs of awkward shapes, through the command with its defaults. Prints a table of results.md."""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from many_labels import SMALL_WORKERS, cold
from tagged_text import write_corpus
from taggers import megabytes

import dask_mlfs as mlfs


def command(job: str, *arguments) -> None:
    cold(job, "-m", "dask_mlfs", *arguments)


def bigrams(folder: Path) -> None:
    """arxiv and tib, and then arxiv with its words in reverse order, which gives new pairs."""
    arxiv, tib = (pl.read_parquet(write_corpus(name, folder)[0]) for name in ("arxiv", "tib"))
    tib = tib.select("text", labels="domains")
    backwards = arxiv.with_columns(pl.col("text").str.split(" ").list.reverse().list.join(" "))
    table = pl.concat(each.select("text", "labels") for each in (arxiv, tib, backwards))
    table.write_parquet(path := folder / "text.parquet")
    job = f"{table['text'].str.len_bytes().sum() / 1e6:.0f} MB of text with pairs, on small workers"
    command(job, "select", path, "--ngrams", "1-2", "--min-df", 2, "-k", 500, *SMALL_WORKERS)


def _dense(n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng(0).normal(size=(2000, n_columns)).round(3)
    return X, (X[:, :5] > 0.5).astype(np.int8)


def dense(folder: Path) -> None:
    import dask.array as da

    X, Y = (da.from_array(each, chunks=(25, -1)) for each in _dense(50_000))
    names = [list(map(str, range(each.shape[1]))) for each in (X, Y)]
    mlfs.write(mlfs.Dataset(X, Y, *names), folder / "dense")
    command("2,000 x 50,000 dense floats", "select", folder / "dense")
    command("the same, on small workers", "select", folder / "dense", *SMALL_WORKERS)


def columns(folder: Path) -> None:
    for n_columns in (5000, 50_000):
        X, Y = _dense(n_columns)
        table = pl.DataFrame(X).with_columns(label=Y[:, 0])
        table.write_csv(path := folder / f"{n_columns}.csv")
        options = "--labels", "label", "-o", path.with_suffix("")
        command(f"prepare a CSV of 2,000 x {n_columns:,}", "prepare", path, *options)


def files(folder: Path) -> None:
    table = pl.read_parquet(write_corpus("arxiv", folder)[0]).select("text", "labels")
    for n_files in (500, 5000):
        (own := folder / str(n_files)).mkdir()
        for row in range(n_files):
            table[row].with_columns(pl.col("labels").list.join("|")).write_csv(own / f"{row}.csv")
        command(f"select from {n_files:,} files of one row", "select", own, "-k", 100)


def picks(folder: Path) -> None:
    for k in (2000, 20_000):
        command(f"select -k {k} from arxiv", "select", write_corpus("arxiv", folder)[0], "-k", k)


def sigterm(folder: Path) -> None:
    arguments = ["train", write_corpus("tib", folder)[0], "-o", folder / "model"]
    process = subprocess.Popen(
        [sys.executable, "-m", "dask_mlfs", *arguments], stderr=subprocess.PIPE
    )
    time.sleep(17)
    process.terminate()
    start = time.perf_counter()
    assert process.wait() == 128 + signal.SIGTERM
    print(f"train on tib ends {time.perf_counter() - start:.1f} s after SIGTERM")


def bayes(folder: Path) -> None:
    data = mlfs.datasets.make_matrix(20_000, 200, 5000, terms_per_row=20, n_relevant=100)
    mlfs.save_model(mlfs.ChainClassifier("nb").fit(data.X, data.Y), folder / "bayes")
    print(f"naive Bayes, 5,000 labels and 200 features: {megabytes(folder / 'bayes'):.1f} MB")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (bigrams, dense, columns, files, picks, sigterm, bayes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    for job in parser.parse_args().jobs:
        with tempfile.TemporaryDirectory() as name:
            jobs[job](Path(name))

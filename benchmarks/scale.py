"""Corpora far larger than memory, on two workers of 1 GB, with default settings."""

import argparse
import tempfile
import time
from itertools import count
from pathlib import Path

import dask
import numpy as np
from cluster import small_cluster, watch
from timing import best_times

import dask_mlfs as mlfs
from dask_mlfs.cli import main as command


def dmmc(n_rows, n_features=100_000, n_labels=100, n_workers=2):
    data = mlfs.datasets.make_matrix(n_rows, n_features, n_labels)
    selector = mlfs.DMMCEFS(n_features_to_select=500, random_state=0)
    job = f"`DMMCEFS`, {n_rows:,} x {n_features:,} x {n_labels:,}, {n_workers} worker(s)"
    with small_cluster(n_workers) as client, watch(job, client):
        kept = selector.fit(data.X, data.Y).get_support()
    planted = kept[np.r_[data.relevant, data.redundant]].sum()
    kept[data.redundant_sources] |= kept[data.redundant]
    found = f"{kept[data.relevant].sum()} of {len(data.relevant)} relevant terms or their copies"
    print(f"  {planted} of the 500 picks were planted; they hold {found}")


def mlm():
    n_rows, n_references = 1_000_000, 2000
    data = mlfs.datasets.make_matrix(n_rows)
    A, B = np.random.default_rng(0).random((2, 3000, 3000))
    rate = 2 * 3000**3 / best_times(lambda: A @ B)[0]
    with small_cluster() as client, watch("ML-MLM, 1,000,000 rows, 2,000 references", client):
        start = time.perf_counter()
        model = mlfs.MLMLMClassifier(n_references, random_state=0).fit(data.X, data.Y)
        reached = n_rows * n_references**2 / (time.perf_counter() - start)
    print(f"  {model.n_label_sets_} label sets. Counting only the symmetric product's N K^2:")
    print(f"  {reached / 1e9:.0f} GFLOP/s of the machine's {rate / 1e9:.0f}")


def others():
    """4.2 GB as CSR: twice the cluster's memory."""
    data = mlfs.datasets.make_matrix(7_500_000, 2000, 20)
    with small_cluster() as client:
        for name in ("ig", "relief", "kruskal", "mean", "vote", "dmmc-pairwise"):
            with watch(f"selector {name}", client):
                selector = mlfs.make_selector(name, 100, 0).fit(data.X, data.Y)
        models = [mlfs.MLMLMClassifier(256), mlfs.AdaBoostMHClassifier(10)]
        for model in [*models, mlfs.ChainClassifier("vote"), mlfs.ChainClassifier("nb")]:
            with watch(f"fit {model}", client):
                model.fit(data.X, data.Y)
        with watch("predict and every metric", client):
            scores = model.predict_proba(data.X)
            mlfs.measure(data.Y, scores > 0.5, scores)
        with watch("transform", client):
            mlfs.describe(selector.transform(data.X), data.Y)


def text(gigabytes=3.0):
    """arxiv and tib50, over and over. Each copy of a document loses more of its end."""
    # Workers import this script, and these would take 100 MB of each in every other job.
    import polars as pl
    from tagged_text import write_corpus
    from taggers import measure_ours

    with tempfile.TemporaryDirectory() as name, small_cluster() as client:
        source, corpus, model = (Path(name, each) for each in ("all.csv", "corpus", "model.zip"))
        files = [write_corpus(each, Path(name)) for each in ("arxiv", "tib50")]
        table = pl.concat(pl.read_parquet(train) for train, _ in files)
        table = table.with_columns(pl.col("labels").list.join("|"))
        with source.open("wb") as file:
            for copy in count():
                length = pl.col("text").str.len_chars() * (1 - copy / 100)
                rows = table.with_columns(pl.col("text").str.head(length.cast(int)))
                file.write(rows.write_csv(include_header=not copy).encode())
                if file.tell() >= gigabytes * 1e9:
                    break
        print(f"  {(copy + 1) * len(table):,} documents")
        del table, rows
        for arguments in (
            ["train", source, "--json", "-o", model],
            ["predict", model, source, "-o", Path(name, "tags.csv")],
            ["prepare", source, "--min-df", 2, "-o", corpus],
            ["select", corpus, "-k", 3],
        ):
            with watch(f"`{arguments[0]}`, {source.stat().st_size / 1e9:.1f} GB of text", client):
                assert not command([*map(str, arguments), "--scheduler", client.scheduler.address])
            if arguments[0] == "train":
                for _, test in files:
                    print(
                        f"  {test.stem}: {measure_ours(mlfs.load_model(model), test)}", flush=True
                    )


def graph():
    """Every graph of a fit, on chunks so small that the graphs are nearly all of the work."""
    for n_chunks in (1000, 10_000):
        data, sizes, running = (
            mlfs.datasets.make_matrix(10 * n_chunks, 200, 4, chunk_rows=10),
            [],
            [],
        )

        def get(tasks, keys, sizes=sizes, running=running):
            start = time.perf_counter()
            results = dask.get(tasks, keys)
            sizes.append(len(tasks)), running.append(time.perf_counter() - start)
            return results

        start = time.perf_counter()
        with dask.config.set(scheduler=get):
            mlfs.DMMCEFS().fit(data.X, data.Y)
        seconds = time.perf_counter() - start - sum(running)
        print(f"{n_chunks:,} chunks: {sum(sizes):,} tasks, built in {seconds:.1f} s")


JOBS = {
    "2M": lambda: dmmc(2_000_000),
    "2M-one-worker": lambda: dmmc(2_000_000, n_workers=1),
    "5M": lambda: dmmc(5_000_000),
    "5M-one-worker": lambda: dmmc(5_000_000, n_workers=1),
    "20M": lambda: dmmc(20_000_000),
    "100M": lambda: dmmc(100_000_000),
    "wide": lambda: dmmc(2_000_000, 1_000_000, 1000),
    "mlm": mlm,
    "others": others,
    "text": text,
    "graph": graph,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    for job in parser.parse_args().jobs:
        JOBS[job]()

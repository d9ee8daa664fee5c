"""Generated corpora far larger than memory, on two workers of 1 GB, with default settings."""

import argparse
import tempfile
import time
from pathlib import Path

import dask
import numpy as np
import polars as pl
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
    data = mlfs.datasets.make_text(50_000)
    X, Y = dask.compute(data.X, data.Y)
    tags = ["|".join(np.compress(row, data.label_names)) for row in Y.toarray()]
    rows = (
        pl.DataFrame({"text": X.tolist(), "labels": tags}).write_csv(include_header=False).encode()
    )
    with tempfile.TemporaryDirectory() as name, small_cluster() as client:
        source, corpus, model = (Path(name, each) for each in ("news.csv", "corpus", "model.zip"))
        with source.open("wb") as file:
            file.writelines([b"text,labels\n", *[rows] * int(gigabytes * 1e9 / len(rows) + 1)])
        for arguments in (
            ["prepare", source, "--text", "text", "--labels", "labels", "-o", corpus],
            ["select", corpus, "-k", 3],
            ["train", corpus, "-k", 100, "-o", model],
            ["predict", model, source, "--text", "text", "-o", Path(name, "tags.csv")],
        ):
            with watch(f"`{arguments[0]}`, {source.stat().st_size / 1e9:.1f} GB of text", client):
                assert not command([*map(str, arguments), "--scheduler", client.scheduler.address])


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

"""The speed and memory of the selectors, beside their peers."""

import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import dask
from corpora import load
from rivals import mutual_information
from sklearn.feature_selection import chi2
from timing import best_times, race

import dask_mlfs as mlfs


def generated(*shape):
    data = mlfs.datasets.make_matrix(*shape)
    return dask.compute(data.X, data.Y)


def race_ig(job, X, Y, rounds):
    present = (X != 0).astype(float)  # Prepared outside the timing, in the peer's favour.
    race(
        job,
        lambda: mlfs.score_features(X, Y, "ig"),
        "SciPy `X.T @ Y` and the formula",
        lambda: mutual_information(present, Y).sum(axis=1),
        rounds,
    )


def many_of_a_million():
    X, Y = generated(200_000, 1_000_000, 100)
    start = time.perf_counter()
    mlfs.DMMCEFS(n_features_to_select=10_000, random_state=0).fit(X, Y)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, peak = pool.submit(many_of_a_million).result()
    print(f"10,000 of 1,000,000 features: {seconds:.0f} s, peak {peak:.2f} GiB")

    X, Y = generated(500_000, 100_000, 100)
    dense_Y = Y.toarray()
    print(f"{X.nnz:,} non-zeros")
    race_ig("`ig`", X, Y, 5)
    selector = mlfs.DMMCEFS(n_features_to_select=500, random_state=0)
    race(
        "`DMMCEFS`, k = 500",
        lambda: selector.fit(X, Y),
        "scikit-learn `chi2`",
        lambda: chi2(X, dense_Y),
    )
    X, Y, *_ = load("bibtex")
    race_ig("`ig`, Bibtex", X, type(X)(Y), 30)

    command = [sys.executable, "-m", "dask_mlfs", "--help"]
    [seconds] = best_times(lambda: subprocess.run(command, check=True, capture_output=True))
    print(f"--help: {seconds:.2f} s")


if __name__ == "__main__":
    main()

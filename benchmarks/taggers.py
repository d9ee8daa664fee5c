"""From raw text to tags, on defaults, beside scikit-learn, napkinXC and Omikuji.

Prints the tables in docs/results.md. With --validate, a fifth of the training rows stands in for
the test rows: constants are chosen that way.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import peer_taggers
import polars as pl
from cluster import small_cluster
from tagged_text import NAMES, write_corpus

import dask_mlfs as mlfs

OURS = "dask-mlfs"
BUDGETS = (100, 300, 1000, 3000, 10_000, 30_000)
_PEERS_SCRIPT = Path(peer_taggers.__file__)


class Corpus(NamedTuple):
    train: Path
    test: Path
    folder: Path


class Truth(NamedTuple):
    """Labels that a tagger never saw count as missed."""

    texts: list[str]
    names: list[str]
    Y: np.ndarray

    @classmethod
    def of(cls, path: Path, known: list[str]) -> "Truth":
        table = pl.read_parquet(path)
        rows = table["labels"].to_list()
        names = known + sorted({name for row in rows for name in row} - set(known))
        column = {name: at for at, name in enumerate(names)}
        Y = np.zeros((len(rows), len(names)), bool)
        for own, row in zip(Y, rows, strict=True):
            own[[column[name] for name in row]] = True
        return cls(table["text"].to_list(), names, Y)

    def top_five(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's five best scores, and whether each is right."""
        top = np.argsort(-scores, axis=1, kind="stable")[:, :5]
        return np.take_along_axis(scores, top, 1), np.take_along_axis(self.Y, top, 1)

    def f1(self, predicted: np.ndarray) -> float:
        """The mean of micro- and macro-F1. Macro-F1 is over the labels that these rows have."""
        predicted = np.pad(predicted > 0, ((0, 0), (0, len(self.names) - predicted.shape[1])))
        right, sizes = (predicted & self.Y).sum(axis=0), predicted.sum(axis=0) + self.Y.sum(axis=0)
        present = self.Y.any(axis=0)
        return 100 * (right.sum() / sizes.sum() + np.mean(right[present] / sizes[present]))

    def measure(self, scores: np.ndarray, predicted: np.ndarray) -> dict:
        hits, discounts = self.top_five(scores)[1], 1 / np.log2(np.arange(2, 7))
        ideal = np.r_[1, discounts.cumsum()][self.Y.sum(axis=1).clip(max=5)]
        ranking = {
            "P@1": 100 * hits[:, 0].mean(),
            "nDCG@5": 100 * np.mean(hits @ discounts / ideal),
        }
        return ranking | {"F1": self.f1(predicted)}

    def calibration_error(self, scores: np.ndarray) -> float:
        """Of each row's five best scores, in ten bins of equal width."""
        best, hits = (each.ravel() for each in self.top_five(scores))
        return np.abs(np.bincount((best * 10).astype(int).clip(max=9), best - hits)).sum() / len(
            best
        )


def measure_ours(model, test: Path) -> dict:
    truth = Truth.of(test, model[-1].label_names_.tolist())
    scores = model.predict_proba(truth.texts)
    found = truth.measure(scores, model.predict(truth.texts))
    return found | {"ECE": truth.calibration_error(scores), "terms": len(model[0].terms_)}


def measure_peer(peer: str, corpus: Corpus, folder: Path) -> dict:
    """A fifth of the training rows tunes its threshold, and whether every row gets a tag."""
    tuning = split_off_a_fifth(corpus.train, corpus.folder / f"tuning {peer}")
    run_peer(peer, tuning.train, tuning.folder / "model")
    truth, scores = score_peer(peer, tuning.test, tuning.folder / "model")
    likely = np.sort(scores, axis=None)[-3 * truth.Y.sum() :]
    rules = [
        (cut, bare) for cut in np.quantile(likely, np.linspace(0, 0.95, 60)) for bare in (0, 1)
    ]
    best = max(rules, key=lambda rule: truth.f1(apply_rule(scores, *rule)))
    truth, scores = score_peer(peer, corpus.test, folder)
    return truth.measure(scores, apply_rule(scores, *best))


def score_peer(peer: str, test: Path, folder: Path) -> tuple[Truth, np.ndarray]:
    scores, names = peer_taggers.score(peer, pl.read_parquet(test)["text"].to_list(), folder)
    return Truth.of(test, names), scores


def apply_rule(scores: np.ndarray, threshold: float, tag_bare_rows: int) -> np.ndarray:
    predicted = scores > threshold
    predicted[np.arange(len(scores)), scores.argmax(axis=1)] |= bool(tag_bare_rows)
    return predicted


def split_off_a_fifth(path: Path, folder: Path, seed: int = 0) -> Corpus:
    folder.mkdir()
    table = pl.read_parquet(path)
    held = np.random.default_rng(seed).permutation(len(table)) < len(table) // 5
    corpus = Corpus(folder / path.name, folder / "held.parquet", folder)
    table.filter(~held).write_parquet(corpus.train)
    table.filter(held).write_parquet(corpus.test)
    return corpus


def run_cold(*arguments) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def run_ours(train: Path, model: Path) -> float:
    return run_cold("-m", "dask_mlfs", "train", train, "-o", model, "--overwrite")


def run_peer(peer: str, train: Path, folder: Path) -> float:
    seconds = run_cold(_PEERS_SCRIPT, peer, train, folder)
    return seconds - float((folder / "uncounted seconds").read_text())


def megabytes(path: Path) -> float:
    return sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file()) / 1e6


def peers(corpus: Corpus) -> dict:
    """Quality, and the seconds and size of a cold `train`."""
    model = corpus.folder / "model.mlfs"
    seconds = run_ours(corpus.train, model)
    rows = {OURS: measure_ours(mlfs.load_model(model), corpus.test)}
    rows[OURS] |= {"seconds": seconds, "MB": megabytes(model)}
    for peer in peer_taggers.PEERS:
        folder = corpus.folder / peer
        seconds = run_peer(peer, corpus.train, folder)
        sizes = {"MB": megabytes(folder), "MB without vocabulary": megabytes(folder / "model")}
        rows[peer] = measure_peer(peer, corpus, folder) | {"seconds": seconds} | sizes
    return rows


def race(corpus: Corpus) -> dict:
    """The best of three cold runs each, in turn, of ours and the fastest peer."""
    ours, theirs = [], []
    for turn in range(3):
        ours.append(run_ours(corpus.train, corpus.folder / "model.mlfs"))
        theirs.append(run_peer("napkinXC", corpus.train, corpus.folder / f"race {turn}"))
    return {"seconds": {OURS: min(ours), "napkinXC": min(theirs), "x": min(theirs) / min(ours)}}


def auto(corpus: Corpus) -> dict:
    """The default against all the candidates."""
    data = mlfs.read(corpus.train)
    models = {"auto": mlfs.train(data), "all": mlfs.train(data, mlfs.LinearClassifier())}
    return {name: measure_ours(model, corpus.test) for name, model in models.items()}


def curve(corpus: Corpus) -> dict:
    """Quality against the number of terms. Round-robin MI gets our candidates, and words alone."""
    data, rows = mlfs.read(corpus.train), {}
    ours, rival = mlfs.DMMCEFS(random_state=0), mlfs.FilterSelector("ig", "round_robin")
    candidates, words = (mlfs.make_vectorizer(data.X, each) for each in (ours, rival))
    methods = {"DMMCEFS": (candidates, ours), "round-robin MI on words": (words, rival)}
    if candidates.pieces:
        methods["round-robin MI"] = candidates, rival
    for name, (vectorizer, selector) in methods.items():
        terms = mlfs.vectorize(data, vectorizer)
        for k in [k for k in BUDGETS if k < len(terms.feature_names)]:
            selector.set_params(n_features_to_select=k)
            model = mlfs.train(terms, selector, mlfs.LinearClassifier())
            rows[f"{name} {k}"] = measure_ours(model, corpus.test)
    return rows


def sameness(corpus: Corpus) -> dict:
    """The default on threads, on two workers of 1 GB, and on rows that are sorted by label."""
    by_label = corpus.folder / "sorted.parquet"
    pl.read_parquet(corpus.train).sort(pl.col("labels").list.first()).write_parquet(by_label)
    models = {"threads": mlfs.train(mlfs.read(corpus.train))}
    models["sorted"] = mlfs.train(mlfs.read(by_label))
    with small_cluster():
        models["workers"] = mlfs.train(mlfs.read(corpus.train))
    texts = pl.read_parquet(corpus.test)["text"].to_list()
    tags = models["threads"].predict(texts)
    return {
        name: measure_ours(model, corpus.test)
        | {"% same tags": 100 * (model.predict(texts) == tags).all(axis=1).mean()}
        for name, model in models.items()
    }


def main() -> None:
    tables = {table.__name__: table for table in (peers, race, auto, curve, sameness)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--validate", type=int, metavar="SEED")
    options = parser.parse_args()
    for table in options.tables:
        for name in options.only:
            with tempfile.TemporaryDirectory() as folder:
                corpus = Corpus(*write_corpus(name, Path(folder)), Path(folder))
                if options.validate is not None:
                    corpus = split_off_a_fifth(
                        corpus.train, corpus.folder / "all", options.validate
                    )
                found = pd.DataFrame(tables[table](corpus)).T.round(3)
            print(f"{table}: {name}", found.to_string(na_rep=""), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()

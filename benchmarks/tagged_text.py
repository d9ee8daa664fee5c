"""The real corpora of the tagger benchmarks, as Parquet files of `text` and a list of `labels`."""

import gzip
from pathlib import Path

import polars as pl
from corpora import data_folder

NAMES = (
    *("goemotions", "makupalat", "arxiv", "tib50", "cooking", "ModApte"),
    *("semeval-chinese", "semeval-hindi"),
)
_COOKING_TRAINING_ROWS = 12_404
"""The split of fastText's tutorial."""


def write_corpus(name: str, folder: Path) -> tuple[Path, Path]:
    """The training file and the test file. Those that must be derived are written to `folder`."""
    derive = {"tib50": _tib50, "cooking": _cooking, "ModApte": _modapte}.get(name)
    if not derive:
        return _published(name)
    paths = folder / f"{name}-train.parquet", folder / f"{name}-test.parquet"
    for table, path in zip(derive(), paths, strict=True):
        table.select("text", "labels").write_parquet(path)
    return paths


def _published(name: str) -> tuple[Path, Path]:
    train, test = (data_folder() / f"corpora/{name}-{part}.parquet" for part in ("train", "test"))
    return train, test


def _tib50() -> list[pl.DataFrame]:
    """The labels that have 50 training rows, and the rows that still have one."""
    tables = list(map(pl.read_parquet, _published("tib")))
    counts = tables[0]["labels"].explode().value_counts()
    common = counts.filter(pl.col("count") >= 50)["labels"].to_list()
    labels = pl.col("labels").list.eval(pl.element().filter(pl.element().is_in(common)))
    return [each.with_columns(labels).filter(pl.col("labels").list.len() > 0) for each in tables]


def _cooking() -> list[pl.DataFrame]:
    with gzip.open(data_folder() / "text/cooking.stackexchange.txt.gz", "rt") as file:
        lines = pl.DataFrame({"line": file.read().splitlines()})
    table = lines.select(
        text=pl.col("line").str.replace_all(r"__label__\S+ ", ""),
        labels=pl.col("line").str.extract_all(r"__label__\S+"),
    )
    return [table[:_COOKING_TRAINING_ROWS], table[_COOKING_TRAINING_ROWS:]]


def _modapte() -> list[pl.DataFrame]:
    table = pl.read_csv(data_folder() / "text/modapte.csv.gz")
    table = table.with_columns(pl.col("text").fill_null(""), pl.col("labels").str.split("|"))
    return [table.filter(pl.col("split") == part) for part in ("train", "test")]

"""Vectorizing beside scikit-learn, and how `prepare` grows with its input."""

import gzip
import tempfile
from pathlib import Path

import pandas as pd
from corpora import data_folder
from sklearn.feature_extraction.text import CountVectorizer
from timing import race, run_command

import dask_mlfs as mlfs


def main():
    source = data_folder() / "text/modapte.csv.gz"
    documents = pd.read_csv(source)["text"].tolist() * 8
    race(
        "`TextVectorizer`, ModApte x 8",
        lambda: mlfs.TextVectorizer().fit_transform(documents),
        "`CountVectorizer`",
        lambda: CountVectorizer().fit_transform(documents),
        rounds=3,
    )
    header, rows = gzip.decompress(source.read_bytes()).split(b"\n", 1)
    for times in (8, 80, 320):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "news.csv")
            with path.open("wb") as file:
                file.writelines([header, b"\n", *[rows] * times])
            seconds, peak = run_command(
                "prepare",
                path,
                "--text",
                "text",
                "--labels",
                "labels",
                "-o",
                Path(folder, "corpus"),
            )
            print(
                f"prepare, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, peak {peak:.0f} MB"
            )


if __name__ == "__main__":
    main()

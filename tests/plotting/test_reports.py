"""HTML: the pages of --report, and what notebooks show."""

import json
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode, b64encode
from hashlib import sha256
from html.parser import HTMLParser
from importlib.resources import files
from xml.etree import ElementTree

import dask
import numpy as np
import pandas as pd
import pytest
from samples import dense, make
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score

import dask_mlfs as mlfs
from dask_mlfs import plotting
from dask_mlfs.cli import main

FEATURES = ["<script>a()</script>", "$x^$ & \"y'", "日本語", "bell\a", *"abcdefgh"]
LABELS = ["<img src=x>", "تصنيف", "l2", "l3"]
SAFE_TAGS = {
    *("html", "head", "meta", "title", "style", "body", "h1", "h2", "p", "div", "footer"),
    *("table", "tr", "th", "td", "figure", "figcaption", "img", "dl", "dt", "dd"),
}
SEARCH_TAGS = {"thead", "tbody", "bdi", "span", "small", "input", "output", "button", "script"}
SEARCH_SCRIPT = files("dask_mlfs.plotting").joinpath("search.js").read_text("utf-8")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words, self.plots = set(), [], []
        self.scripts, self.tables, self.open_script = [], [], None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.open_script = dict(attrs) if tag == "script" else None
        if source := dict(attrs).get("src"):
            svg = ElementTree.fromstring(
                b64decode(source.removeprefix("data:image/svg+xml;base64,"))
            )
            self.plots.append([text.strip() for text in svg.itertext()])

    def handle_endtag(self, tag):
        self.open_script = None

    def handle_data(self, data):
        if self.open_script is None:
            self.words.append(data)
        elif self.open_script == {"type": "application/json"}:
            self.tables.append(json.loads(data))
        else:
            self.scripts.append(data)

    def row(self, name):
        """The three cells after the first one that holds `name`."""
        start = self.words.index(name) + 1
        return self.words[start : start + 3]


def as_data(X, Y):
    table = pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(Y).add_prefix("y"))
    return mlfs.read(table, labels=-Y.shape[1])


def report_on(data, count, folder, **settings):
    selector = mlfs.FilterSelector("ig", n_features_to_select=count).fit(data.X, data.Y)
    plotting.write_selection_report(selector, data, folder / "page.html", **settings)
    return Page((folder / "page.html").read_text("utf-8"))


@pytest.fixture
def source(tmp_path):
    X, Y = make("counts", m=12)
    path = tmp_path / "a<b>.csv"
    pd.DataFrame(X, columns=FEATURES).join(pd.DataFrame(Y, columns=LABELS)).to_csv(
        path, index=False
    )
    return [str(path), "--labels", "-4"]


@pytest.mark.parametrize(("method", "n_plots"), [("dmmc", 3), ("ig", 2), ("kruskal", 4)])
def test_a_selections_page_keeps_names_as_text(source, tmp_path, method, n_plots):
    target = tmp_path / "page.html"
    assert not main(["select", *source, "--method", method, "-k", "12", "--report", str(target)])
    page = Page(html := target.read_text("utf-8"))
    assert page.tags <= SAFE_TAGS | SEARCH_TAGS
    assert page.scripts == [SEARCH_SCRIPT]
    digest = b64encode(sha256(SEARCH_SCRIPT.encode()).digest()).decode()
    assert re.findall(r'script-src ([^;"]*)', html) == [f"'sha256-{digest}'"]
    assert len(page.plots) == n_plots
    assert FEATURES[0] in [row[1] for row in page.tables[-1]]
    for words in (page.words, page.plots[0]):
        assert {*FEATURES[:3], r"bell\x07"} <= set(words)
        assert any(LABELS[0] in each for each in words)
    assert "Features selected from a<b>.csv" in page.words
    assert str(tmp_path) not in html


def test_quality_is_that_of_a_new_selection_on_held_out_rows(tmp_path):
    # Among so much noise, a selection that had seen the test rows would be another one.
    data = as_data(np.random.default_rng(1).normal(size=(100, 300)), make(n=100)[1])
    training, test = mlfs.train_test_split(data)
    selector = mlfs.FilterSelector("ig", n_features_to_select=6)
    expected = []
    for steps in ([selector], []):
        model = mlfs.train(training, *steps, mlfs.LinearClassifier())
        expected.append(f1_score(dense(test.Y), dense(model.predict(test.X)), average="micro"))
    page = report_on(data, 6, tmp_path)
    *scores, kept = page.row("micro-F1")
    assert scores == [f"{each:.3f}" for each in expected]
    assert float(kept.rstrip("%")) == pytest.approx(100 * expected[0] / expected[1], abs=0.1)
    assert f"6 features reach {kept} of the micro-F1 of all 300 features." in page.words
    on_all_rows = mlfs.FilterSelector("ig", n_features_to_select=6).fit(data.X, data.Y)
    assert (on_all_rows.get_support() != selector.get_support()).any()


def test_counts_of_terms_are_measured_with_tf_idf(tmp_path):
    data = mlfs.vectorize(mlfs.datasets.make_text(300))
    training, test = mlfs.train_test_split(data)
    X, Y, X_test, Y_test = (each.compute() for each in (training.X, training.Y, test.X, test.Y))
    weigh = TfidfTransformer(sublinear_tf=True).fit(X).transform
    found = mlfs.evaluate(mlfs.LinearClassifier(), weigh(X), Y, test=(weigh(X_test), Y_test))
    expected = found.folds["micro_f1"].item()
    assert report_on(data, 20, tmp_path).row("micro-F1")[1] == f"{expected:.3f}"


def test_too_few_rows_to_hold_out_are_said_to_be(tmp_path):
    page = report_on(as_data(*make("counts", n=8)), 3, tmp_path)
    assert "8 rows are too few to hold some out, so it was not measured." in page.words


@pytest.mark.filterwarnings("error:constrained_layout")
def test_a_split_that_leaves_nothing_to_learn_still_gives_a_page(tmp_path):
    X, _ = make("dense", n=60, m=4)
    page = report_on(as_data(X, np.eye(60, 1, dtype=int)), 2, tmp_path)
    assert any(each.startswith("It could not be measured") for each in page.words)
    assert page.tables[0] == [["y0", "1"]]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_lets_the_search_script_run(tmp_path):
    report_on(as_data(*make("counts")), 20, tmp_path, quality=False)
    quiet = ["--no-first-run", "--disable-background-networking", "--disable-component-update"]
    command = ["chromium", "--headless", "--disable-gpu", *quiet, f"--user-data-dir={tmp_path}/b"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    command += ["--dump-dom", (tmp_path / "page.html").as_uri()]
    drawn = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout.decode()
    assert "<output>15 of 20</output> <button>Show more</button>" in drawn


def test_quality_can_be_left_out(source, tmp_path):
    for options, is_measured in (([], True), (["--no-quality"], False)):
        target = tmp_path / f"{is_measured}.html"
        assert not main(["select", *source, "--method", "ig", "--report", str(target), *options])
        assert ("micro-F1" in Page(target.read_text("utf-8")).words) is is_measured


def test_each_labels_terms_have_signs_and_the_unserved_are_listed(tmp_path):
    texts = ["oil news"] * 30 + ["wheat news"] * 89 + ["yak news"]
    tags = [["fuel"]] * 30 + [[]] * 89 + [["once"]]
    tags = [own + ["odd"] * (row % 2) for row, own in enumerate(tags)]
    data = mlfs.vectorize(mlfs.read(pd.DataFrame({"text": texts, "tags": tags})))
    page = report_on(data, 4, tmp_path, quality=False)
    served, unserved, selected = page.tables
    minus, times = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"
    assert served == [["fuel", "30", [["+oil", f"30 {times}4"], [f"{minus}wheat", f"0 {times}0"]]]]
    assert unserved == [["odd", "60"], ["once", "1"]]
    assert any("2 of 3 labels" in each and "67% of the labels" in each for each in page.words)
    labels_of = {row[1]: row[-1] for row in selected}
    assert labels_of["oil"] == [["+fuel", ""]]
    assert labels_of["wheat"] == [[f"{minus}fuel", ""]]


@pytest.mark.parametrize("weighting", ["count", "tfidf"])
def test_a_number_beside_text_serves_its_label_when_other_columns_were_dropped(tmp_path, weighting):
    year, site = np.tile([1990, 1990, 2020, 2020], 30), np.repeat(["a", "b", "c"], 40)
    frame = pd.DataFrame({"text": ["oil", "wheat"] * 60, "year": year, "site": site})
    frame = frame.assign(new=year > 2000, fuel=frame["text"] == "oil")
    table = mlfs.read(frame, text="text", features=["year", "site"], labels=["new", "fuel"])
    data = mlfs.vectorize(table, mlfs.TextVectorizer(weighting=weighting))
    page = report_on(data, 3, tmp_path, quality=False)
    assert ["new", "60", [["+year", "60 \N{MULTIPLICATION SIGN}2"]]] in page.tables[0]
    assert any("present where it is above its mean" in each for each in page.words)


def test_both_reports_are_the_same_on_a_cluster(tmp_path, client):
    def pages(folder):
        folder.mkdir()
        documents = mlfs.datasets.make_text(300)
        comparison = mlfs.compare(documents, methods="ig", n_features=[10, 40], cv=2)
        comparison.folds[["select_seconds", "fit_seconds"]] = 0.0
        plotting.write_comparison_report(comparison, folder / "compared.html")
        compared = Page((folder / "compared.html").read_text("utf-8"))
        return report_on(mlfs.vectorize(documents), 20, folder), compared

    with dask.config.set(scheduler="threads"):
        on_threads = pages(tmp_path / "threads")
    for page, expected in zip(pages(tmp_path / "cluster"), on_threads, strict=True):
        assert any(re.fullmatch(r"0\.\d{3}( ± .*)?", each) for each in page.words)
        assert page.words == expected.words
        assert page.tables == expected.tables


def test_many_labels_all_go_along_but_few_are_drawn(tmp_path):
    data = mlfs.datasets.make_matrix(2000, 200, 600)
    served, unserved, _ = report_on(data, 100, tmp_path, quality=False).tables
    assert sorted(row[0] for row in served + unserved) == sorted(data.label_names)
    assert (tmp_path / "page.html").read_text("utf-8").count("<tr>") < 60


def test_a_comparisons_page(source, tmp_path, capsys):
    target = tmp_path / "page.html"
    options = ["-k", "3,12", "--classifier", "nb", "--folds", "2", "--report", str(target)]
    assert not main(["compare", *source, *options])
    page = Page(target.read_text("utf-8"))
    assert page.tags <= SAFE_TAGS
    assert len(page.plots) == 3
    assert any(FEATURES[0] in each for each in page.words)
    printed = capsys.readouterr()
    advice = printed.err.splitlines()[-1]
    assert advice.startswith("Keep ")
    assert advice in page.words
    first = printed.out.splitlines()[1]
    assert next(each for each in page.words if "±" in each) in first


def test_a_page_that_cannot_be_written_is_refused_before_the_data_is_read(
    tmp_path, capsys, monkeypatch
):
    (taken := tmp_path / "taken.html").write_text("mine")
    monkeypatch.delattr(mlfs, "plotting")
    monkeypatch.delitem(sys.modules, "dask_mlfs.plotting")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for name, cause in [
        ("taken.html", "--overwrite"),
        ("terms.csv", "name a .html file"),
        ("new.html", "need matplotlib"),
    ]:
        assert main(["select", "missing.csv", "--report", str(tmp_path / name)]) == 1
        assert cause in capsys.readouterr().err
    assert taken.read_text() == "mine"


def test_notebook_views_compute_nothing_and_escape_names(no_compute):
    huge = mlfs.datasets.make_matrix(100_000_000, 100_000, 4)
    huge.label_names[:] = LABELS
    X, Y = make("counts")
    comparison = mlfs.compare(X, Y, {FEATURES[0]: "ig"}, 3, "nb", cv=2)
    with no_compute():
        data, compared = Page(huge._repr_html_()), Page(comparison._repr_html_())
    assert data.tags | compared.tags == {"table", "tr", "th", "td"}
    assert {"100,000,000", f"4: {', '.join(LABELS)}"} <= set(data.words)
    assert len("".join(data.words)) < 300
    assert FEATURES[0] in compared.words

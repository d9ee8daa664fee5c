"""HTML: the pages of --report, and what notebooks show."""

import sys
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest
from samples import make

import dask_mlfs as mlfs
from dask_mlfs.cli import main

FEATURES = ["<script>a()</script>", "$x^$ & \"y'", "日本語", "bell\a", *"abcdefgh"]
LABELS = ["<img src=x>", "تصنيف", "l2", "l3"]
SAFE_TAGS = {
    *("html", "head", "meta", "title", "style", "body", "h1", "h2", "p", "div", "footer"),
    *("table", "tr", "th", "td", "figure", "figcaption", "img"),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words, self.plots = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if source := dict(attrs).get("src"):
            svg = ElementTree.fromstring(
                b64decode(source.removeprefix("data:image/svg+xml;base64,"))
            )
            self.plots.append([text.strip() for text in svg.itertext()])

    def handle_data(self, data):
        self.words.append(data)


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
    assert page.tags <= SAFE_TAGS
    assert len(page.plots) == n_plots
    for words in (page.words, page.plots[0]):
        assert {*FEATURES[:3], r"bell\x07"} <= set(words)
        assert any(LABELS[0] in each for each in words)
    assert "Features selected from a<b>.csv" in page.words
    assert str(tmp_path) not in html


def test_a_comparisons_page(source, tmp_path, capsys):
    target = tmp_path / "page.html"
    options = ["-k", "3,12", "--classifier", "nb", "--folds", "2", "--report", str(target)]
    assert not main(["compare", *source, *options])
    page = Page(target.read_text("utf-8"))
    assert page.tags <= SAFE_TAGS
    assert len(page.plots) == 3
    assert any(FEATURES[0] in each for each in page.words)
    first = capsys.readouterr().out.splitlines()[1]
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

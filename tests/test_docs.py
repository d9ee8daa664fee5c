"""The manual's examples run, its links lead somewhere, and its API reference is current."""

import doctest
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import dask
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import dask_mlfs as mlfs

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(?ms)^```(python|sh)\n(.*?)^```(?:\n\n```text\n(.*?)^```)?")
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# tests/deploy runs the commands that need a cluster.
WITH_EXAMPLES = [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8")) and p.stem != "deploying"]


@pytest.fixture(scope="module")
def news():
    data = mlfs.datasets.make_text(300)
    X, Y = dask.compute(data.X, data.Y)
    labels = ["|".join(np.compress(row, data.label_names)) for row in Y.toarray()]
    # Enough terms for every -k in the manual.
    texts = [f"{text} a{row // 2} b{row // 3} c{row % 150}" for row, text in enumerate(X)]
    return pd.DataFrame({"id": range(300), "text": texts, "labels": labels})


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_run_and_print_what_follows_them(page, news, tmp_path, monkeypatch, capsys):
    """Python blocks share their names down a page. Each block starts with the same files."""
    plt.switch_backend("agg")
    names = {}
    for number, (language, code, shown) in enumerate(EXAMPLE.findall(page.read_text("utf-8"))):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        news.to_csv("news.csv", index=False)
        news.tail(20).to_csv("test.csv", index=False)
        news.tail(20).drop(columns="labels").to_csv("new.csv", index=False)
        if language == "python":
            capsys.readouterr()
            exec(compile(code, page.name, "exec"), names)
            printed = capsys.readouterr().out
            assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), printed
        for line in re.findall(r"(?m)^dask-mlfs (.*)", code) if language == "sh" else ():
            # A process of its own, since this one has imported what a command might forget to.
            command = [sys.executable, "-m", "dask_mlfs", *shlex.split(line, comments=True)]
            result = subprocess.run(command, capture_output=True, text=True)
            assert result.returncode == 0, f"{line}\n{result.stderr}"
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_api_reference_is_current():
    made = runpy.run_path(ROOT / "docs/make_api.py")
    assert made["TARGET"].read_text("utf-8") == made["render"](), "run python docs/make_api.py"

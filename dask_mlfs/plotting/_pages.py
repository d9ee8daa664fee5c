"""The parts of a report: one HTML page that needs no other file and no network."""

import json
import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from io import BytesIO
from string import Template
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from dask_mlfs._markup import show
from dask_mlfs.io import Location, StorageOptions, whole_or_nothing
from dask_mlfs.plotting._display import Display

_FIRST_ROWS = 15

Cell = str | list[tuple[str, str]]
"""Text, or a list of signed names, each with a note in small print."""


class Column(NamedTuple):
    name: str
    meaning: str = ""
    is_number: bool = False


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def glossary(meanings: Mapping[str, str]) -> str:
    """What a table's columns mean."""
    entries = [f"<dt>{escape(name)}</dt><dd>{escape(text)}</dd>" for name, text in meanings.items()]
    return f"<dl>{''.join(entries)}</dl>"


def scrolling(table: str) -> str:
    return f'<div class="scrolling">{table}</div>'


def searchable(columns: Sequence[Column], rows: Sequence[Sequence[Cell]], prompt: str) -> str:
    """A table of the first rows. All of them go along as JSON, for search.js to draw on demand."""
    styles = ["number" if column.is_number else "" for column in columns]
    lines = [[_cell("th", each.name, style) for each, style in zip(columns, styles, strict=True)]]
    for row in rows[:_FIRST_ROWS]:
        lines.append([_cell("td", cell, style) for cell, style in zip(row, styles, strict=True)])
    head, *body = (f"<tr>{''.join(cells)}</tr>" for cells in lines)
    table = f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
    # With no "<" in it, nothing in a name can end the element.
    data = json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
    prompt = escape(prompt)
    parts = [
        glossary({column.name: column.meaning for column in columns if column.meaning}),
        f'<input type="search" placeholder="{prompt}" aria-label="{prompt}" hidden>',
        scrolling(table),
        f"<p><output>{len(body):,} of {len(rows):,}</output> <button hidden>Show more</button></p>",
        f'<script type="application/json">{data}</script>',
    ]
    return f'<div class="searchable">{"".join(parts)}</div>'


def scrap_axes() -> Any:
    """An Axes that pyplot does not know of, so no window opens and nothing is left to close."""
    return Figure().subplots()


def figure(display: Display, caption: str) -> str:
    drawing, image = Figure(figsize=display._inches(), layout="constrained"), BytesIO()
    # Words stay words, so the reader's browser draws them, with fonts that may be missing here.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        display.plot(drawing.subplots())
        drawing.savefig(image, format="svg", metadata={"Date": None}, bbox_inches="tight")
    source = f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
    caption = escape(caption)
    return (
        f'<figure><img src="{source}" alt="{caption}"><figcaption>{caption}</figcaption></figure>'
    )


def write_page(
    title: str,
    parts: list[str],
    location: Location,
    overwrite: bool,
    storage_options: StorageOptions,
    *,
    searches: bool = False,
) -> None:
    """A page that `searches` may run search.js, known by its hash. Nothing else may run."""
    script, allowed = "", "'none'"
    if searches:
        code = _resource("search.js")
        script = f"<script>{code}</script>"
        allowed = f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
    page = Template(_resource("page.html")).substitute(
        title=escape(show(title)), body="\n".join(parts), script=script, allowed_script=allowed
    )
    writing = whole_or_nothing(location, overwrite=overwrite, storage_options=storage_options)
    with writing as (fs, draft):
        fs.pipe_file(draft, page.encode())


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _cell(tag: str, cell: Cell, style: str) -> str:
    if isinstance(cell, str):
        return f'<{tag} class="{style}"><bdi>{escape(cell)}</bdi></{tag}>'
    chips = [
        f'<span data-sign="{name[0]}">{name[0]}<bdi>{escape(name[1:])}</bdi>'
        f"<small>{escape(note)}</small></span>"
        for name, note in cell
    ]
    return f"<{tag}>{''.join(chips)}</{tag}>"

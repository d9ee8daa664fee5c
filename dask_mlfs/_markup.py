"""Users' words and our numbers, as text that does nothing in a terminal or a page."""

from collections.abc import Iterable, Mapping
from html import escape
from math import isnan
from typing import Any


def show(value: Any) -> str:
    """One cell. Control characters are spelled out, and a missing number is left blank."""
    if isinstance(value, list):
        return ", ".join(map(show, value))
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:#.4g}".rstrip(".")
    text = str(value)
    if text.isprintable():
        return text
    return "".join(each if _is_harmless(each) else repr(each)[1:-1] for each in text)


def shorten(value: Any, most: int = 28) -> str:
    """`show`, cut in the middle: long names often differ only at one end."""
    text = show(value)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def first_names(names: list[str], count: int = 8) -> str:
    """How many names there are, and the first few."""
    more = ", …" if len(names) > count else ""
    return f"{len(names):,}: {', '.join(map(shorten, names[:count]))}{more}" if names else "0"


def html_table(rows: Iterable[Mapping[str, Any]]) -> str:
    """Columns under the rows' keys: numbers to the right, and text to the left."""
    rows = list(rows)
    sides = {key: _side(value) for key, value in rows[0].items()} if rows else {}
    lines = [[_cell("th", key, side) for key, side in sides.items()]]
    lines += [[_cell("td", row[key], side) for key, side in sides.items()] for row in rows]
    return _table(lines)


def html_facts(facts: Mapping[str, Any]) -> str:
    """A name and a value on each line."""
    return _table([[_cell("th", key), _cell("td", value)] for key, value in facts.items()])


def _is_harmless(character: str) -> bool:
    return character.isprintable() or character in "\u200c\u200d"  # Some scripts need joiners.


def _side(value: Any) -> str:
    return "right" if isinstance(value, int | float) else "left"


def _cell(tag: str, value: Any, side: str = "left") -> str:
    text = show(value)
    style = f"text-align:{side}" + (";white-space:nowrap" if len(text) < 16 else "")
    return f'<{tag} dir="auto" style="{style}">{escape(text)}</{tag}>'


def _table(lines: list[list[str]]) -> str:
    body = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in lines)
    # The classes stop Jupyter from reading $...$ as maths.
    return f'<table class="tex2jax_ignore mathjax_ignore">\n{body}\n</table>'

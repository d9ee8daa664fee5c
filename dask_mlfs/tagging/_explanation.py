"""The frame that `explain` gives, and how a notebook shows it."""

from html import escape

import pandas as pd
import regex

from dask_mlfs._core.text.words import normalize
from dask_mlfs._markup import show

_FOR, _AGAINST = "0,158,115", "213,94,0"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"{_UNSPACED}|(?:(?!{_UNSPACED})\w)+(?:\.\w{{1,4}}\b|[+#]+)?|\S")
_MOST_CHARACTERS = 3000


class Explanation(pd.DataFrame):
    """A plain frame, but for its view. Frames that are made from it are plain."""

    def _repr_html_(self) -> str:
        texts = self.attrs.get("texts")
        if not texts or not {"row", "label", "term", "contribution"} <= set(self.columns):
            return super()._repr_html_()
        shown = self[self["row"] < len(texts)].groupby(["row", "label"], sort=False)
        parts = [
            f'<p dir="auto"><b>{row}: {escape(show(label))}</b><br>{_marked(texts[row], own)}</p>'
            for (row, label), own in shown
        ]
        legend = f"{_mark('for the tag', 1, 1)} {_mark('against it', -1, 1)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}<p>{legend}</p></div>'


def _marked(text: str, terms: pd.DataFrame) -> str:
    """Each word has its own contribution, and an even share of those of the pairs that hold it."""
    by_word: dict[str, float] = {}
    for term, contribution in zip(terms["term"], terms["contribution"], strict=True):
        words = _WORD.findall(term)
        for word in words:
            by_word[word] = by_word.get(word, 0) + contribution / len(words)
    largest, text = max(map(abs, by_word.values()), default=1), text[:_MOST_CHARACTERS]
    parts, end = [], 0
    for word in _WORD.finditer(text):
        if own := by_word.get(word[0]) or by_word.get(normalize(word[0], lowercase=True)):
            parts += [escape(text[end : word.start()]), _mark(word[0], own, largest)]
            end = word.end()
    return "".join(parts) + escape(text[end:])


def _mark(word: str, contribution: float, largest: float) -> str:
    colour = (
        f"rgba({_FOR if contribution > 0 else _AGAINST},{0.6 * abs(contribution) / largest:.2f})"
    )
    style = f"background:{colour};color:inherit"
    return f'<mark title="{contribution:+.2f}" style="{style}">{escape(word)}</mark>'

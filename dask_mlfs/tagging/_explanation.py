"""The frame that `explain` gives, and how a notebook shows it."""

from collections import defaultdict
from html import escape

import pandas as pd
import regex

from dask_mlfs._core.text.words import normalize
from dask_mlfs._markup import show

_FOR, _AGAINST = "0,158,115", "213,94,0"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS = rf"(?:(?!{_UNSPACED})\w)"
_EXTENSION = rf"(?:\.{_LETTERS}{{1,4}}(?!{_LETTERS}))"
_WORD = regex.compile(rf"{_UNSPACED}\p{{M}}*|{_LETTERS}+{_EXTENSION}*(?:[+#]+(?!\w))?|\S")
"""Close to the vectorizer's rule, which does not tell where in the text a word was."""
_MOST_CHARACTERS = 3000
_MOST_TAGS = 100


class Explanation(pd.DataFrame):
    """A plain frame, but for its view. Frames that are made from it are plain."""

    def _repr_html_(self) -> str:
        texts = self.attrs.get("texts")
        if not texts or self.empty or not {"row", "label", "term", "contribution"} <= set(self):
            return super()._repr_html_()
        tags = list(self[self["row"] < len(texts)].groupby(["row", "label"], sort=False))
        lines = []
        for (row, label), own in tags[:_MOST_TAGS]:
            marked = _marked(texts[row], own, set(self.attrs["other_columns"]))
            lines.append(f'<p dir="auto"><b>{row}: {escape(show(label))}</b><br>{marked}</p>')
        legend = f"{_mark('for the tag', 1, 1)} {_mark('against it', -1, 1)}"
        n_tags = len(self[["row", "label"]].drop_duplicates())
        if n_tags > len(lines):
            legend += f" These are the first {len(lines)} of {n_tags:,} tags."
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(lines)}<p>{legend}</p></div>'


def _marked(text: str, terms: pd.DataFrame, other_columns: set[str]) -> str:
    """Each word has its own contribution, and an even share of those of the pairs that hold it."""
    by_word: dict[str, float] = defaultdict(float)
    by_column = {}
    for term, contribution in zip(terms["term"], terms["contribution"], strict=True):
        if term in other_columns:
            by_column[term] = contribution
            continue
        words = _WORD.findall(term)
        for word in words:
            by_word[word] += contribution / len(words)
    largest = max(map(abs, [*by_word.values(), *by_column.values()]), default=0) or 1
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]}…"
    parts, end = [], 0
    for word in _WORD.finditer(text):
        if own := by_word.get(word[0]) or by_word.get(normalize(word[0], lowercase=True)):
            parts += [escape(text[end : word.start()]), _mark(word[0], own, largest)]
            end = word.end()
    parts.append(escape(text[end:]))
    parts += [f" [{_mark(name, own, largest)}]" for name, own in by_column.items()]
    return "".join(parts)


def _mark(word: str, contribution: float, largest: float) -> str:
    colour = _FOR if contribution > 0 else _AGAINST
    opacity = 0.6 * abs(contribution) / largest
    style = f"background:rgba({colour},{opacity:.2f});color:inherit"
    return f'<mark title="{contribution:+.2f}" style="{style}">{escape(word)}</mark>'

"""What all displays share: an Axes to draw on, and names that stay text in any script."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Self

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._markup import shorten

MUTED = "0.4"
FOR, AGAINST = "+", "\N{MINUS SIGN}"


class Display(ABC):
    """Holds what a plot shows, and draws it.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
    figure_ : matplotlib.figure.Figure
    """

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure of a size that suits."""
        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=self._inches(), layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        ax.spines[["top", "right"]].set_visible(False)
        self._draw(ax)
        return self

    def _inches(self) -> tuple[float, float]:
        return 7.5, 4

    @abstractmethod
    def _draw(self, ax: Axes) -> None: ...


def require_fitted(selector: Any, attribute: str, kind: str) -> None:
    """Refuse a selector that is unfitted, or is not of the `kind` that has `attribute`."""
    check_is_fitted(selector)
    if not hasattr(selector, attribute):
        raise ValueError(f"This plot needs {kind}, not {type(selector).__name__}.")


def name_rows(ax: Axes, names: Sequence[Any]) -> None:
    """Put users' names down the y axis, the first at the top."""
    ax.set_yticks(range(len(names)), list(map(shorten, names)))
    ax.set_ylim(len(names) - 0.4, -0.6)
    as_text(ax.get_yticklabels())


def name_columns(ax: Axes, names: Sequence[Any]) -> None:
    """Put users' names along the x axis, slanted if they need the room."""
    shown = list(map(shorten, names))
    crowded = len(shown) * max(map(len, shown)) > 60
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(shown)), shown, **(slant if crowded else {}))
    as_text(ax.get_xticklabels())


def add_legend(ax: Axes, entries: dict[Any, Any]) -> None:
    """A legend beside the plot, from users' names to what they stand for."""
    # Given up front, a name that starts with an underscore would be dropped.
    blanks = [" "] * len(entries)
    legend = ax.legend(entries.values(), blanks, loc="upper left", bbox_to_anchor=(1, 1))
    legend.set_frame_on(False)
    for text, name in zip(legend.get_texts(), entries, strict=True):
        text.set_text(shorten(name))
    as_text(legend.get_texts())


def as_text(texts: Iterable[Text]) -> None:
    """Stop these from being read as maths or TeX, and find installed fonts for their letters."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)
        own = _letters(font_manager.findfont(text.get_fontproperties()))
        others = [_family_with(code) for code in map(ord, text.get_text()) if code not in own]
        text.set_fontfamily([*rcParams["font.family"], *dict.fromkeys(filter(None, others))])


@cache
def _family_with(code: int) -> str | None:
    plain = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    plain.sort(key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name))
    # Last Resort has a placeholder for every letter.
    real = (font for font in plain if not font.name.startswith("Last Resort"))
    return next((font.name for font in real if code in _letters(font.fname)), None)


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # It was removed after matplotlib listed it.
        return frozenset()

"""Which mark parts the labels in a cell. A split is kept only if its names are sound."""

import re
from collections.abc import Callable, Collection

from dask_mlfs.io._readers.tables.columns import Mismatch, show

SEPARATORS = "|;,\n\t\N{IDEOGRAPHIC COMMA}\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}"
"""Marks that nearly always part labels."""
_RARE_SEPARATORS = "#/+&:~^\N{MIDDLE DOT}\N{BULLET}\N{ARABIC COMMA}"
"""Names may hold these, so they count as joining other names only where many do. A space never
does: Science Fiction is often a label beside Science and Fiction."""
_FRAGMENT = re.compile(r"[-&/+.:]+|(and|or|&) .*|and|or")
_ADVICE = (
    "pass label_separator= (--label-separator) with what parts the labels, or '' if nothing does"
)


def split_cell(cell: str, separator: str) -> list[str]:
    """A mark within brackets, or within quotes around a name, belongs to the name."""
    if not separator:
        return [cell]
    if '"' not in cell and "(" not in cell:
        return cell.split(None if separator == " " else separator)
    mark = r"\s" if separator == " " else re.escape(separator)
    found = re.findall(rf'\s*(?:"((?:[^"]|"")*)"\s*|((?:\([^()]*\)|.)*?))(?:{mark}|\Z)', cell, re.S)
    return [quoted.replace('""', '"') or plain for quoted, plain in found]


def choose_separator(
    separators: str, cells: set[str], names_by: Callable[[str], set[str]], known: set[str]
) -> str:
    """One separator for a whole source, or "" if its cells are whole names.

    `separators` are those of `SEPARATORS` that occur, `cells` are the commonest cells, `names_by`
    splits all the cells, and `known` are the labels that the source is expected to have.
    """
    if not cells:  # All are lists. A few items with a mark may be real names, but not many.
        if fault := find_joined(names_by(""), SEPARATORS, strict=""):
            raise Mismatch(f"{fault}; {_ADVICE}")
        return ""
    if known:
        candidates = ["", *separators, " ", *_RARE_SEPARATORS]
        matched = {mark: _share_known(cells, mark, known) for mark in candidates}
        best = max(matched, key=matched.__getitem__)
        if matched[best] == 1 or (matched[best] > 0.5 and not separators):
            return best
    if not separators and any(" " in cell for cell in cells):
        if not _words_are_labels(cells):
            example = min(cell for cell in cells if " " in cell)
            raise Mismatch(f"the label cell {example!r} may be one label or several; {_ADVICE}")
        separators = " "
    faults = {mark: find_fault(names_by(mark), mark) for mark in separators or [""]}
    sound = [mark for mark, fault in faults.items() if not fault]
    if len(sound) == 1:
        return sound[0]
    cause = f"each of {show(sound)} may part the labels" if sound else next(iter(faults.values()))
    raise Mismatch(f"{cause}; {_ADVICE}")


def find_fault(names: Collection[str], separator: str) -> str | None:
    """Why these cannot be the names of labels, if they cannot."""
    for name in sorted(names):
        if name.count('"') % 2 or any(
            name.count(a) != name.count(b) for a, b in ("()", "[]", "{}")
        ):
            return f"a label would be {name!r}, which has an unpaired bracket or quote"
        if separator and _FRAGMENT.fullmatch(name):
            return f"a split at {separator!r} would leave {name!r} as a label"
    return find_joined(names, SEPARATORS + _RARE_SEPARATORS)


def find_joined(names: Collection[str], marks: str, strict: str = SEPARATORS) -> str | None:
    """`find_fault`, for names that are other names joined by one of the `marks`.

    One such name is a fault if its mark is `strict`. Otherwise it takes a tenth of the names.
    """
    for mark in marks:
        joined = _joined_names(set(names), mark)
        if joined and (mark in strict or 10 * len(joined) > len(names)):
            return f"a label would be {min(joined)!r}, which is other labels joined by {mark!r}"
    return None


def _joined_names(names: Collection[str], mark: str) -> list[str]:
    compounds = {name: _parts(name, mark) for name in names if mark in name}
    compounds = {
        name: parts for name, parts in compounds.items() if len(parts) > 1 or name.startswith(mark)
    }
    # Labels that never stand alone still make more combinations than there are of them.
    if len(compounds) > max(len(set().union(*compounds.values())), 1):
        return list(compounds)
    return [name for name, parts in compounds.items() if all(part in names for part in parts)]


def _words_are_labels(cells: set[str]) -> bool:
    """Tags stand alone too, or combine freely. The words of a name such as Film Noir do neither."""
    phrases = [cell for cell in cells if " " in cell]
    words = {word for phrase in phrases for word in phrase.split()}
    return 2 * len(words & cells) >= len(words) or len(phrases) > len(words)


def _share_known(cells: set[str], separator: str, known: set[str]) -> float:
    return sum(_parts(cell, separator) <= known for cell in cells) / max(len(cells), 1)


def _parts(cell: str, separator: str) -> set[str]:
    return {part.strip() for part in split_cell(cell, separator)} - {""}

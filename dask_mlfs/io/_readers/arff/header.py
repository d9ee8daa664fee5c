"""The declarations above `@data`."""

import codecs
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, NamedTuple

import regex as re  # Python's own possessive quantifiers are wrong before 3.11.5.

from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.arff.tokens import ESCAPES

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = rf"""{_QUOTED}|[^\s,{{}}'"][^\s,{{}}]*+"""
_COMMENT = r"\s*(?:%.*)?"

_RELATION = re.compile(r"@relation\b(.*)", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"""@attribute\s+({_QUOTED}|[^\s{{'"][^\s{{]*+)\s*(.*)""", re.IGNORECASE)
_DATA = re.compile(rf"@data{_COMMENT}", re.IGNORECASE)
_NUMERIC = re.compile(rf"(?:numeric|real|integer)\s*(?:[\[(].*[\])])?{_COMMENT}", re.IGNORECASE)
_TEXT = re.compile(rf"string{_COMMENT}|date\b.*", re.IGNORECASE)
_NOMINAL = re.compile(rf"\{{\s*((?:(?:{_VALUE})\s*+,?\s*+)++)\}}{_COMMENT}")
# Two columns may share a name, but two attributes may not. Our writer notes the column's name.
_STANDS_FOR = re.compile(rf"% stands for ({_QUOTED})$")


class Attribute(NamedTuple):
    """`values` are those of a nominal: empty for a number, and None for a string or a date."""

    name: str
    values: tuple[str, ...] | None
    line: int


class Header(NamedTuple):
    relation: str
    attributes: list[Attribute]
    sparse: bool  # Whether the first row is.
    n_bytes: int
    n_lines: int


class _Line(NamedTuple):
    number: int
    content: bytes
    end: int


def read_header(file: File) -> Header:
    relation = ""
    attributes: dict[str, Attribute] = {}
    with file.open() as stream:
        lines = _meaningful_lines(file, stream)
        for line in lines:
            try:
                text = line.content.decode()
                if match := _ATTRIBUTE.fullmatch(text):
                    name = _unquote(match[1])
                    if name in attributes:
                        raise ValueError(f"line {attributes[name].line} declares {name!r} already")
                    real = _unquote(note[1]) if (note := _STANDS_FOR.search(match[2])) else name
                    attributes[name] = Attribute(real, _declared_values(match[2]), line.number)
                elif match := _RELATION.fullmatch(text):
                    relation = match[1]
                elif attributes and _DATA.fullmatch(text):
                    break
                else:
                    expected = "@attribute or @data" if attributes else "@relation or @attribute"
                    raise ValueError(f"expected ARFF's {expected}, but found {text[:40]!r}")
            except UnicodeDecodeError:
                raise ReadError(file.name, line.number, "not UTF-8; save it as UTF-8") from None
            except ValueError as error:
                raise ReadError(file.name, line.number, str(error)) from None
        else:
            last = max((attribute.line for attribute in attributes.values()), default=1)
            raise ReadError(
                file.name, last, "no @data line follows; is the file empty or cut short?"
            )
        first_row = next(lines, None)
    sparse = first_row is not None and first_row.content.startswith(b"{")
    return Header(relation, list(attributes.values()), sparse, line.end, line.number)


def _meaningful_lines(file: File, stream: IO[bytes]) -> Iterator[_Line]:
    end = 0
    for number, raw in enumerate(file.lines(stream), start=1):
        end += len(raw)
        content = raw.removeprefix(codecs.BOM_UTF8).strip()
        if b"\r" in content and not raw.endswith(b"\n"):
            raise ReadError(file.name, number, "lines end in CR alone; save them with LF or CRLF")
        if content and not content.startswith(b"%"):
            yield _Line(number, content, end)


@lru_cache(maxsize=64)
def _declared_values(declaration: str) -> tuple[str, ...] | None:
    if _NUMERIC.fullmatch(declaration):
        return ()
    if _TEXT.fullmatch(declaration):
        return None
    if match := _NOMINAL.fullmatch(declaration):
        return tuple(dict.fromkeys(map(_unquote, re.findall(_VALUE, match[1]))))
    raise ValueError(
        f"the type {declaration[:40]!r} is not numeric, string, date or a list such as {{a,b}}"
    )


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])

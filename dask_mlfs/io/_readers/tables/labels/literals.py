"""The labels in a cell that is a list, a set or an object. A `ValueError` gives the cause."""

import ast
import csv
import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from math import nan
from types import EllipsisType
from typing import Any

MAY_BE_LITERAL = r"^([\[{(<]|(frozenset|set|array|c)\()"

_ATOM = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[-+]?\d[\d.e+-]*|True|False"""
_NUMPY_PRINT = re.compile(rf"\[\s*(?:(?:{_ATOM})\s+)+(?:{_ATOM})\s*\]")
_ANGLED = re.compile(r"(?:<[^<>]+>[\s,;|]*)+")
_UNQUOTED_LIST = re.compile(r"""\[([^\[\]{}'"][^\[\]{}]*)\]|\{((?:"[^"]*"|[^\[\]{}":])*)\}""")
_OPENS_LITERAL = re.compile(r"""[\[{]\s*(['"{\[]|np\.|\d[\d\s,.]*$)""")
_CONTAINERS = {"set", "frozenset", "array", "c"}
_AS_NUMBER = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1, "?": nan, "n/a": nan}
_MOST_SHOWN = 4


def parse_literal(cell: str) -> Any:
    """The value that JSON, Python, NumPy, R, Spark or PostgreSQL printed, or else the cell."""
    if _ANGLED.fullmatch(cell):  # As Stack Exchange and Annif write lists.
        return re.findall(r"<([^<>]+)>", cell)
    if _NUMPY_PRINT.fullmatch(cell):  # Python would join the strings.
        cell = f"[{','.join(re.findall(_ATOM, cell))}]"
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(_WithoutCalls().visit(ast.parse(cell, mode="eval")))
        if isinstance(value, list | tuple | set | dict):
            return value
    if match := _UNQUOTED_LIST.fullmatch(cell):
        return next(csv.reader([(match[1] or match[2]).replace("\n", " ")], skipinitialspace=True))
    if _OPENS_LITERAL.match(cell):
        raise ValueError("which is not a whole list or object in JSON or Python")
    return cell


def names_in_value(value: Any, field: str | None) -> list[str]:
    """`field` is the key, or a glob of the keys, under which an object has its labels."""
    match value:
        case None:
            return []
        case dict():
            return _names_in_object(value, field)
        case list() | tuple() | set():
            return [name for item in value for name in names_in_value(item, field)]
        case bool():
            return [str(int(value))]
        case float() if value.is_integer():
            return [str(int(value))]
        case EllipsisType():
            raise ValueError("a list whose middle was left out when it was printed")
    return [str(value).encode(errors="replace").decode()]


def _names_in_object(fields: dict[Any, Any], wanted: str | None) -> list[str]:
    fields = {str(key): value for key, value in fields.items() if value is not None}
    if wanted:
        key, _, inner = wanted.partition(".")
        keys = [own for own in fields if fnmatchcase(own, key)]
        if fields and not keys:
            raise ValueError(f"which has no field {key!r}")
        return names_in_value([fields[own] for own in keys], inner or None)
    if len(fields) > 1:
        fields = {key: _AS_NUMBER.get(str(value).lower(), value) for key, value in fields.items()}
    keys = [key for key, value in fields.items() if not isinstance(value, int | float)]
    if len(keys) == 1:
        return names_in_value(fields[keys[0]], None)
    if keys:
        shown = ", ".join(map(repr, keys[:_MOST_SHOWN]))
        raise ValueError(
            f"whose fields {shown} could each hold the label; name one, as in "
            f"labels='COLUMN.{keys[-1]}' (--labels), or all with COLUMN.*"
        )
    if not set(fields.values()) <= {0, 1}:
        raise ValueError(
            "whose numbers are not 0 and 1; if a field holds the label, name it as in "
            f"labels='COLUMN.{next(iter(fields))}' (--labels)"
        )
    return [key for key, value in fields.items() if value]


class _WithoutCalls(ast.NodeTransformer):
    """Turns np.int64(1) into 1, and set() and array([1], dtype=int) into lists."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        arguments = [self.visit(argument) for argument in node.args]
        if name in _CONTAINERS:
            return ast.List(arguments)
        return arguments[0] if name.startswith("np.") and len(arguments) == 1 else node

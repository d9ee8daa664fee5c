"""The labels in a cell that is a list, a set or an object. A `ValueError` gives the cause."""

import ast
import html
import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from math import nan
from types import EllipsisType
from typing import Any

_FLAG = "(?:[01]|-1|true|false)"
MAY_BE_LITERAL = rf"(?i)^([\[{{(<]|&lt;|[a-z]+\(|{_FLAG}([,;| ]+{_FLAG}){{2,}}$)"

_ATOM = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[-+]?\d[\d.e+-]*|True|False"""
_ATOM_AND_GAP = re.compile(rf"({_ATOM})(\s+(?={_ATOM}))?")
_NUMBERS = re.compile(r"(?i)(?:(?:[-+]?\d[\d.]*|true|false|[tf])(?:[\s,;|]+|$))*")
_ENCLOSED = re.compile(r"(?:<[^<>]+>[\s,;|]*)+|(?:\[[^\[\]]+\]\s*){2,}")
_UNQUOTED_LIST = re.compile(r"""\[([^\[\]{}'"(]*(?:[\w ]'\w[^\[\]{}"]*| \([^\[\]{}]*)?)\]""")
_POSTGRESQL_ARRAY = re.compile(r"""\{((?:"[^"]*"|[^\[\]{}":'])*)\}""")
_OPENS_LITERAL = re.compile(r"""[\[{]\s*(['"{\[(]|np\.|\d[\d\s,.]*$)""")
_CONTAINERS = {"set", "frozenset", "list", "array", "tensor", "c"}
_EMPTY_IN_R = {"character(0)", "integer(0)", "logical(0)"}
_AS_NUMBER = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1, "?": nan, "n/a": nan}
_SCORE_KEYS = {"score", "value", "weight", "confidence", "probability"}
_MOST_SHOWN = 4


def parse_literal(cell: str) -> Any:
    """The value that JSON, Python, NumPy, R, Spark or PostgreSQL printed.

    A str is yet to be split: the cell itself, or the inside of a list that has no quotes.
    """
    if _ENCLOSED.fullmatch(plain := html.unescape(cell)):  # As Stack Exchange and Annif write it.
        return re.findall(r"(?<=<)[^<>]+(?=>)" if plain[0] == "<" else r"[^\[\]]+(?=\])", plain)
    listed = _UNQUOTED_LIST.fullmatch(cell) or _POSTGRESQL_ARRAY.fullmatch(cell)
    inside = listed[1].strip() if listed else cell
    if _NUMBERS.fullmatch(inside):  # Codes such as 250.00 stay as they are typed.
        return [each.rstrip(".") for each in re.split(r"[\s,;|]+", inside)]
    if listed:
        return inside
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy prints no commas, and Python would join the strings.
        source = _ATOM_AND_GAP.sub(lambda found: found[1] + "," * bool(found[2]), cell)
        value = ast.literal_eval(_PlainValues().visit(ast.parse(source, mode="eval")))
        if isinstance(value, list | tuple | set | dict):
            return value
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
        case [str(name), float(score)]:
            return _names_in_object({name: score}, None)
        case [int(), int(), str(name)]:  # A span of the text.
            return [name]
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
        scores = [v for key, v in fields.items() if isinstance(v, bool) or key in _SCORE_KEYS]
        scores = [score for score in scores if score is not fields[keys[0]]]
        if set(scores) <= {0, 1}:
            return names_in_value(fields[keys[0]], None) if all(scores) else []
        keys, fields = [], {keys[0]: nan}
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


class _PlainValues(ast.NodeTransformer):
    """Turns np.int64(1) into 1, set() and array([1], dtype=int) into lists, and R's TRUE into 1."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(node.id == "TRUE") if node.id in ("TRUE", "FALSE") else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        arguments = [self.visit(argument) for argument in node.args]
        if ast.unparse(node) in _EMPTY_IN_R:
            return ast.List([])
        if name in _CONTAINERS:
            return ast.List(arguments)
        return arguments[0] if name.startswith("np.") and len(arguments) == 1 else node

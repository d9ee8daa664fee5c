"""Write api.md from the docstrings of the public names."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

import dask_mlfs as mlfs

TARGET = Path(__file__).with_name("api.md")
HEAD = """# API reference

Made from the docstrings by `python docs/make_api.py`. N counts rows, M features and L labels.
Estimators also have scikit-learn's usual methods, and those of `Selector` or `Classifier`.
"""


def render() -> str:
    modules = [mlfs, mlfs.datasets, mlfs.metrics, mlfs.plotting]
    index, entries, seen = [], [], set()
    for module in modules:
        members = {name: getattr(module, name) for name in sorted(module.__all__)}
        own = {name: each for name, each in members.items() if callable(each) and each not in seen}
        seen.update(own.values())
        links = ", ".join(f"[{name}](#{name.lower()})" for name in own)
        index.append(f"- `{module.__name__}`: {links}")
        entries.append(f"## {module.__name__}")
        for name, member in own.items():
            entries += [f"### {name}", f"```text\n{name}{signature(member)}\n```"]
            entries += [*sections(member), *methods(member)]
    return "\n\n".join([HEAD.strip(), "\n".join(index), *entries]) + "\n"


def signature(member: object) -> str:
    """Without types, which the docstrings give in words."""
    if inspect.isclass(member) and issubclass(member, Exception):
        return ""
    parameters = inspect.signature(member).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def sections(member: object) -> Iterator[str]:
    summary, *rest = re.split(r"\n(\w+)\n-{4,}\n", inspect.getdoc(member) or "")
    yield summary.strip()
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Examples":
            yield re.sub(r"(?ms)^>>>.*?(?=\n\n|\Z)", r"```pycon\n\g<0>\n```", body.strip())
        else:
            yield f"**{title}**\n\n" + "\n".join(map(entry, re.split(r"\n+(?=\S)", body.strip())))


def entry(text: str) -> str:
    head, _, detail = text.partition("\n")
    if not detail and head.endswith("."):
        return f"\n{head}"
    name, _, kind = head.partition(" : ")
    words = " ".join(dedent(detail).split())
    return f"- `{name}`{f' ({kind})' if kind else ''}{f': {words}' if words else ''}"


def methods(member: object) -> Iterator[str]:
    """Those of a class and its private bases. A public base has an entry of its own."""
    names = []
    for base in inspect.getmro(member) if inspect.isclass(member) else ():
        if base is not member and base.__name__ in mlfs.__all__:
            break
        names += vars(base) if base.__module__.startswith("dask_mlfs") else ()
    for name in dict.fromkeys(name for name in names if not name.startswith("_")):
        if inspect.isroutine(method := getattr(member, name)) and is_ours(method):
            yield f"#### `{member.__name__}.{name}{signature(method)}`"
            yield from sections(method)


def is_ours(method: object) -> bool:
    return bool(method.__doc__) and method.__module__.startswith("dask_mlfs")


if __name__ == "__main__":
    TARGET.write_text(render(), "utf-8")

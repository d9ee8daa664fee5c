"""Which attributes are the labels."""

import os
import re
from collections.abc import Iterable
from numbers import Integral
from xml.etree import ElementTree

from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.arff.header import Header
from dask_mlfs.io._readers.common.interface import Options

_MEKA_COUNT = r"[:\s]-C\s+(-?\d{1,18})\b"
_NO_LABELS = (
    "nothing says which attributes are labels: no XML file is beside it and its relation has no "
    "'-C n'. Pass labels= (--labels) with a Mulan XML file, the labels' names, or a count: n for "
    "the first n attributes, -n for the last n"
)


def find_labels(file: File, header: Header, options: Options) -> list[int]:
    """The positions of the labels among the attributes."""
    labels = options.labels
    if labels is None:
        # The XML comes first: Weka's filters move attributes and leave a stale -C behind.
        if xml := _xml_beside(file):
            return _from_xml(file, header, xml)
        relation = header.relation
        if match := re.search(_MEKA_COUNT, relation) or re.search(_MEKA_COUNT, relation, re.I):
            return _from_count(file, header, int(match[1]))
        if options.needs_labels:
            raise ReadError(file.name, None, _NO_LABELS)
        known = set(options.like.label_names if options.like else ())
        return [at for at, attribute in enumerate(header.attributes) if attribute.name in known]
    if isinstance(labels, int | Integral):
        return _from_count(file, header, int(labels))
    if isinstance(labels, os.PathLike) or (isinstance(labels, str) and _is_xml(labels)):
        return _from_xml(file, header, File.at(labels, file.storage_options))
    names = [labels] if isinstance(labels, str) else map(str, labels)
    return _from_names(file, header, names, "labels=")


def _is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def _xml_beside(file: File) -> File | None:
    """For a-b-c.arff, the first that exists of a-b-c.xml, a-b.xml and a.xml."""
    name = file.plain_name.stem + "."
    ends = [separator.start() for separator in re.finditer(r"[-_. ]", name)]
    candidates = (file.sibling(f"{name[:end]}.xml") for end in reversed(ends))
    return next((xml for xml in candidates if xml.fs.isfile(xml.path)), None)


def _from_xml(file: File, header: Header, xml: File) -> list[int]:
    try:
        with xml.open() as stream:
            elements = ElementTree.parse(stream).iterfind(".//{*}label[@name]")
    except ElementTree.ParseError as error:
        raise ReadError(xml.name, error.position[0], f"not valid XML ({error})") from None
    names = [element.attrib["name"] for element in elements]
    return sorted(_from_names(file, header, names, xml.name))


def _from_names(file: File, header: Header, names: Iterable[str], origin: str) -> list[int]:
    # Backwards, so that a label wins over a later feature of the same name.
    position = {each.name: at for at, each in reversed(list(enumerate(header.attributes)))}
    try:
        positions = [position[name] for name in dict.fromkeys(names)]
    except KeyError as error:
        cause = f"{origin} names the label {error}, but no attribute has that name"
        raise ReadError(file.name, None, cause) from None
    if not positions:
        raise ReadError(file.name, None, f"{origin} names no label")
    return positions


def _from_count(file: File, header: Header, count: int) -> list[int]:
    total = len(header.attributes)
    if not 0 < abs(count) < total:
        cause = f"a label count of {count} does not split {total} attributes; pass labels="
        raise ReadError(file.name, None, cause)
    return list(range(count) if count > 0 else range(total + count, total))

"""What a fitted attribute must be. Kernels index without checking, so shapes must agree.

Sizes have names, as in `floats("K U")`. The first field to use a name fixes it for the rest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.inputs import MAX_FEATURES

Sizes = dict[str, int]


class Field(NamedTuple):
    fits: Callable[[Any, Sizes], bool]
    required: bool = True


def size(name: str) -> Field:
    """A whole number that is the size `name`."""
    return Field(lambda value, sizes: _is(value, "iu") and _agree((value,), name, sizes))


def scalar(kinds: str) -> Field:
    """One value, of one of NumPy's `kinds`."""
    return Field(lambda value, _: _is(value, kinds))


def array(kinds: str, shape: str) -> Field:
    """An array of one of NumPy's `kinds`."""
    return Field(
        lambda value, sizes: (
            isinstance(value, np.ndarray)
            and value.dtype.kind in kinds
            and _agree(value.shape, shape, sizes)
        )
    )


def floats(shape: str) -> Field:
    return array("f", shape)


def integers(shape: str) -> Field:
    return array("iu", shape)


def strings(shape: str) -> Field:
    return such_that(array("OU", shape), lambda value, _: set(map(type, value.tolist())) <= {str})


def indices(shape: str, below: str) -> Field:
    """Positions along the size `below`, which an earlier field has fixed."""
    return such_that(
        integers(shape), lambda value, sizes: ((value >= 0) & (value < sizes[below])).all()
    )


def sparse(shape: str) -> Field:
    """A `csr_array`. Its indices were checked as it was read."""
    return Field(
        lambda value, sizes: isinstance(value, csr_array) and _agree(value.shape, shape, sizes)
    )


def such_that(field: Field, holds: Callable[[Any, Sizes], Any]) -> Field:
    return Field(lambda value, sizes: field.fits(value, sizes) and bool(holds(value, sizes)))


def either(first: Field, second: Field) -> Field:
    return Field(lambda value, sizes: first.fits(value, sizes) or second.fits(value, sizes))


def or_none(field: Field) -> Field:
    return Field(lambda value, sizes: value is None or field.fits(value, sizes))


def optional(field: Field) -> Field:
    return field._replace(required=False)


def reported(*names: str) -> dict[str, Field]:
    """Attributes that tell people about a fit. No answer depends on them."""
    return dict.fromkeys(names, Field(lambda *_: True, required=False))


def require_fields(owner: str, fitted: dict[str, Any], fields: dict[str, Field]) -> None:
    """Refuse attributes that are unknown, absent or at odds with one another."""
    if unknown := fitted.keys() - fields.keys():
        raise ValueError(f"{owner} has the unknown attribute {min(unknown)!r}")
    sizes: Sizes = {}
    for name, field in fields.items():
        if name in fitted and not field.fits(fitted[name], sizes):
            raise ValueError(f"{owner}.{name} has the wrong type, shape or range")
        if name not in fitted and field.required:
            raise ValueError(f"{owner} is only partly fitted: it has no {name}")


def _is(value: Any, kinds: str) -> bool:
    return np.isscalar(value) and np.asarray(value).dtype.kind in kinds


def _agree(shape: tuple[int, ...], names: str, sizes: Sizes) -> bool:
    return len(shape) == len(names.split()) and all(
        0 <= length <= MAX_FEATURES and sizes.setdefault(name, length) == length
        for name, length in zip(names.split(), shape, strict=True)
    )

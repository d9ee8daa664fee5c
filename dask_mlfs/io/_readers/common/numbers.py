"""Numbers from bytes, rounded exactly as `float` rounds them.

Digits below 2**53 and powers of ten up to 22 are exact in float64, so their product or quotient is
rounded only once (Clinger, 1990). Any other number is deferred to `float`, after the kernel.
"""

import numpy as np

from dask_mlfs._core.jit import kernel

DEFERRED = np.inf

_PLUS, _MINUS, _POINT, _ZERO, _NINE, _LOWER_E, _UPPER_E = b"+-.09eE"
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
_EXACT_BELOW = 2**53


@kernel
def parse_count(text: np.ndarray, start: int, stop: int) -> int:
    """`text[start:stop]` as an unsigned integer, capped at 2**53, or -1 if it is not one."""
    count = 0 if start < stop else -1
    for at in range(start, stop):
        if not _ZERO <= text[at] <= _NINE:
            return -1
        count = min(10 * count + (text[at] - _ZERO), _EXACT_BELOW)
    return count


@kernel
def parse_decimal(text: np.ndarray, start: int, stop: int) -> float:
    """`text[start:stop]` as a float: NaN if it is not a number, `DEFERRED` if it is a hard one."""
    sign, at = _sign(text, start, stop)
    digits = n_digits = exponent = 0
    past_point = False
    while at < stop:
        if _ZERO <= text[at] <= _NINE:
            digits = min(10 * digits + (text[at] - _ZERO), _EXACT_BELOW)
            n_digits += 1
            exponent -= past_point
        elif text[at] == _POINT and not past_point:
            past_point = True
        else:
            break
        at += 1
    if n_digits == 0:
        return np.nan

    if at < stop:
        if text[at] != _LOWER_E and text[at] != _UPPER_E:
            return np.nan
        power_sign, at = _sign(text, at + 1, stop)
        power = parse_count(text, at, stop)
        if power < 0:
            return np.nan
        exponent += power_sign * power

    if digits == _EXACT_BELOW or abs(exponent) >= len(_POWERS_OF_TEN):
        return DEFERRED
    scale = _POWERS_OF_TEN[abs(exponent)]
    return sign * (digits / scale if exponent < 0 else digits * scale)


def resolve_deferred(values: np.ndarray, text: bytearray, spans: np.ndarray) -> None:
    """Replace the `DEFERRED` values, in order, by the numbers at the (start, stop) `spans`."""
    if len(spans):
        starts, stops = spans.T.tolist()
        values[values == DEFERRED] = [float(text[a:b]) for a, b in zip(starts, stops, strict=True)]


@kernel
def _sign(text: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    if at < stop and text[at] == _MINUS:
        return -1, at + 1
    if at < stop and text[at] == _PLUS:
        return 1, at + 1
    return 1, at

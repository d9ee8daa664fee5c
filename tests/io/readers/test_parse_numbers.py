import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dask_mlfs.io._readers.common.numbers import (
    DEFERRED,
    parse_count,
    parse_decimal,
    resolve_deferred,
)


def parse(token, kernel=parse_decimal):
    return kernel(np.frombuffer(bytearray(token.encode()), np.uint8), 0, len(token.encode()))


@settings(max_examples=500)
@given(
    st.from_regex(
        r"[+-]?([0-9]{1,19}\.?|[0-9]{0,9}\.[0-9]{1,19})([eE][+-]?[0-9]{1,2})?", fullmatch=True
    )
)
def test_decimals_are_rounded_as_float_rounds_them(token):
    values = np.array([parse(token)])
    spans = np.array([[0, len(token)]])[values == DEFERRED]
    resolve_deferred(values, bytearray(token.encode()), spans)
    assert values[0].hex() == float(token).hex()


@pytest.mark.parametrize("token", ["0.1", "-71.298043", "1E-5", "1e22", "9007199254740991", ".5"])
def test_short_decimals_take_the_fast_path(token):
    assert parse(token) == float(token)


@pytest.mark.parametrize("token", ["9007199254740993", "1e23", "1e-23", "1e" + "9" * 30])
def test_numbers_that_could_round_twice_are_deferred(token):
    assert parse(token) == DEFERRED


@pytest.mark.parametrize("token", ["", "-", ".", "1e", "1e+", "1.2.3", "1_0", "nan", "inf", "0x1"])
def test_other_text_is_not_a_number(token):
    assert np.isnan(parse(token))


@pytest.mark.parametrize(
    ("token", "count"), [("0", 0), ("047", 47), ("9" * 30, 2**53), ("", -1), ("-1", -1), ("1.", -1)]
)
def test_counts_never_wrap(token, count):
    assert parse(token, parse_count) == count

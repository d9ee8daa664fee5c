"""The check of a block's quotes, against Python's own reader."""

from hypothesis import given, settings
from hypothesis import strategies as st

from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.tables.dialect import Dialect

PARTS = st.sampled_from(['"', '""', ",", "\n", "\r\n", "\r", "a", "b" * 40])


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(PARTS, max_size=12), st.booleans())
def test_a_block_is_sound_if_and_only_if_python_reads_it(parts, quoted):
    text, dialect = "".join(parts).encode(), Dialect(",", quoted)
    try:
        list(dialect.records(text))
        cause = ""
    except BadLine as bad:
        cause = bad.cause
    assert dialect.is_sound(text) == (not cause)
    if quoted and (not cause or "not closed" in cause):
        assert bool(dialect.rest_of_record(text, iter([b'"\n']))) == bool(cause)

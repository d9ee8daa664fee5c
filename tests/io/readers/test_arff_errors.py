import pickle

import pytest

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

HEADER = """@relation 'r: -C 1'
@attribute y numeric
@attribute a numeric
@attribute c {red,blue}
@data
"""


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2", "ends after 2 of 3 values"),
        ("1,2,red,4", "'4' follows the end of a row"),
        ("1,2,red,{x}", "follows the end of a row"),
        ("1,,red", "'a' has no value"),
        ("1,2x,red", "'2x' is not a number, but attribute 'a'"),
        ("1,NaN,red", "'NaN' is not a number"),
        ("1,1e999,red", "too large"),
        ("1,2,green", "'green' is not a declared value of attribute 'c'"),
        ("1,2,'red", "no closing quote"),
        ("2,2,red", "target 'y' is 2, not 0 or 1"),
        ("{0 1,1 2", "no closing brace"),
        ("{0 1,1}", "'a' has no value"),
        ("{3 1}", "index from 0 to 2"),
        ("{" + "9" * 30 + " 1}", "index from 0 to 2"),
        ("{1 2,1 3}", "'a' is given twice"),
        ("{1 2}{1 3}", "follows the end of a row"),
    ],
)
def test_a_bad_row_is_named(write, row, cause):
    path = write(f"{HEADER}0,0,red\n\n{row}")
    with pytest.raises(ReadError, match=cause) as caught:
        mlfs.read(path)
    assert str(caught.value).startswith(f"{path}, line 8: ")


@pytest.mark.parametrize("block_size", [1, 7, 8, 9, 50])
def test_the_line_does_not_depend_on_the_blocks(write, load, block_size):
    path = write(HEADER + "0,0,red\n" * 10 + "0,x,red\n0,0,red\n")
    with pytest.raises(ReadError, match="line 16: 'x'"):
        load(path, block_size=block_size)


def test_the_first_of_many_faults_is_reported(write):
    with pytest.raises(ReadError, match="line 6: "):
        mlfs.read(write(HEADER + "bad\n" * 50), block_size=1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: no @data"),
        (HEADER.replace("\n", "\r"), "line 1: lines end in CR alone"),
        (HEADER.removesuffix("@data\n"), "line 4: no @data"),
        ("y,a\n1,2\n", "line 1: expected ARFF's @relation or @attribute, but found 'y,a'"),
        (HEADER.replace("blue}", "blue"), "line 4: the type '{red,blue'"),
        (HEADER.replace("a numeric", "a relational"), "line 3: the type 'relational'"),
        (HEADER.replace("a numeric", "y real"), "line 3: line 2 declares 'y' already"),
        (HEADER.replace("y numeric", "y {0,1,2}"), "line 2: target 'y' has the values"),
        (HEADER.replace("y numeric", "y string"), "line 2: target 'y' has text"),
        (HEADER.replace("red", "r\xf6d").encode("latin-1"), "line 4: not UTF-8"),
    ],
)
def test_a_bad_header_is_named(write, content, message):
    with pytest.raises(ReadError, match=message):
        mlfs.read(write(content))


def test_an_endless_line_is_refused(write):
    with pytest.raises(ReadError, match="longer than 64 MiB"):
        mlfs.read(write(bytes(65 * 2**20)))


def test_the_error_survives_a_trip_between_processes():
    error = pickle.loads(pickle.dumps(ReadError("a.arff", 3, "bad")))
    assert isinstance(error, ValueError)
    assert (error.file, error.line, error.cause) == ("a.arff", 3, "bad")

"""Where the list of labels comes from."""

import pytest

import dask_mlfs as mlfs
from dask_mlfs.io import ReadError

BODY = "@attribute a {0,1}\n@attribute b {0,1}\n@attribute c {0,1}\n@data\n1,0,0\n"
XML = """<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="c"><label name="b"/></label></labels>"""


@pytest.mark.parametrize(
    ("labels", "names", "row"),
    [(1, "a", [1]), (-2, "bc", [0, 0]), (["c", "a"], "ca", [0, 1]), ("b", "b", [0])],
)
def test_the_option_overrides_the_file(write, labels, names, row):
    write(XML, "data.xml")
    data = mlfs.read(write("@relation 'r: -C 2'\n" + BODY), labels=labels)
    assert data.label_names == list(names)
    assert data.feature_names == sorted(set("abc") - set(names))
    assert data.Y.compute().toarray().tolist() == [row]


@pytest.mark.parametrize("as_given", [str, lambda path: path])
def test_an_xml_file_elsewhere(write, as_given):
    assert mlfs.read(write(BODY), labels=as_given(write(XML, "x.xml"))).label_names == ["b", "c"]


@pytest.mark.parametrize("name", ["set-1.arff", "set-1-train-sparse.arff", "set-1_test.arff"])
def test_the_closest_xml_name_wins_over_the_relation(write, name):
    write(XML, "set-1.xml")
    write("<labels><label name='a'/></labels>", "set.xml")
    assert mlfs.read(write("@relation 'r: -C 1'\n" + BODY, name)).label_names == ["b", "c"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "nothing says which attributes are labels.*labels="),
        (0, "count of 0 does not split 3"),
        (-(10**12), "does not split 3"),
        (["d"], "names the label 'd', but no attribute"),
        ([], "names no label"),
        (["a", "b", "c"], "no numeric or nominal attribute is left"),
    ],
)
def test_labels_that_do_not_fit(write, labels, message):
    with pytest.raises(ReadError, match=message):
        mlfs.read(write("@relation r-weka.filters.Remove-C1\n" + BODY), labels=labels)


def test_damaged_xml(write):
    write(XML[:-12], "data.xml")
    with pytest.raises(ReadError, match=r"data.xml, line 2: not valid XML"):
        mlfs.read(write(BODY))

"""Jobs that share a machine or a cluster, or that are killed."""

import gc
import ntpath
import os
import subprocess
import sys

import dask
import dask.array as da
import pyarrow as pa
import pytest

import dask_mlfs as mlfs
from dask_mlfs._blocks import packages
from dask_mlfs._blocks.scratch import Scratch
from dask_mlfs._core.arrays.hashing import hash_strings
from dask_mlfs.io import _atomic


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options).stdout


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_jobs_name_their_tasks_apart():
    code = "import os; from dask_mlfs._blocks.graph import new_name; os.fork()\n"
    code += "os.write(1, f'{new_name(str(1))} '.encode())"
    assert len(set(python(code).split())) == 2


def test_what_a_worker_imports_to_generate_and_score_leaves_out_scikit_learn():
    modules = "datasets._drawing", "_passes.selection.scoring", "_passes.selection.gram"
    code = "".join(f"import dask_mlfs.{module}\n" for module in modules)
    assert python(code + "import sys; print('sklearn' in sys.modules)") == "False\n"


def test_terms_hash_the_same_in_every_release():
    def direct(text):
        bits = 0xCBF29CE484222325
        for byte in text.encode():
            bits = (bits ^ byte) * 0x100000001B3 % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits = (bits ^ bits >> shift) * factor % 2**64
        return bits

    terms = ["skipped", "", "oil", "退款"]
    assert hash_strings(pa.array(terms, pa.large_string())[1:]).tolist() == list(
        map(direct, terms[1:])
    )


def test_persisted_data_outlives_the_arrays_that_it_came_from(client, tmp_path, monkeypatch):
    monkeypatch.setattr("dask_mlfs._blocks.keep._MOST_IN_MEMORY", 0)
    (tmp_path / "t.csv").write_text("text,labels\n" + "one,a|b\ntwo,b\n" * 20)
    with dask.config.set(temporary_directory=tmp_path / "not" / "yet"):
        X = mlfs.read(tmp_path / "t.csv", block_size=30).X.persist()
    gc.collect()
    assert X.compute().tolist() == ["one", "two"] * 20
    assert list(tmp_path.glob("not/yet/*/0"))


def test_what_a_killed_job_left_is_removed_by_the_next(tmp_path):
    code = """
import dask, os, sys
from dask_mlfs._blocks.scratch import Scratch
from dask_mlfs.io._atomic import whole_or_nothing
dask.config.set(temporary_directory=sys.argv[1])
with whole_or_nothing(sys.argv[1] + "/out", overwrite=False, folder=True):
    scratch = Scratch()
    os._exit(9)
"""
    with dask.config.set(temporary_directory=tmp_path):
        alive = Scratch()
        python(code, tmp_path)
        assert len(list(tmp_path.iterdir())) == 6
        Scratch().remove()
    mlfs.save_model(mlfs.FilterSelector(), tmp_path / "model")
    assert {path.stem for path in tmp_path.iterdir()} == {alive.path.name, "model"}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("_MODULES", ("dask_mlfs", "absent_package"), "The scheduler lacks absent_package"),
        ("__version__", "99", f"The scheduler has dask-mlfs {mlfs.__version__}"),
    ],
)
def test_a_cluster_that_cannot_run_the_tasks_is_refused(client, monkeypatch, name, value, message):
    monkeypatch.setattr(packages, name, value)
    with pytest.raises(ImportError, match=message), mlfs.show_progress():
        mlfs.score_features(da.eye(2, 1), [0, 1])


@pytest.mark.slow
def test_a_kernel_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    start = "from dask_mlfs._core.jit import kernel\n"
    outer = "from dask_mlfs.inner import inner\n@kernel\ndef outer():\n    return inner()"
    (tmp_path / "outer.py").write_text(start + outer)
    code = "import dask_mlfs as m; m.__path__.append('.')\n"
    code += "from dask_mlfs.outer import outer; print(outer())"
    for value in (1, 22):
        (tmp_path / "inner.py").write_text(f"{start}@kernel\ndef inner():\n    return {value}")
        assert python(code, cwd=tmp_path).strip() == str(value)


def test_a_draft_lies_beside_a_windows_path(monkeypatch):
    drafts = []
    monkeypatch.setattr(_atomic.os.path, "realpath", lambda _: ntpath.join("C:\\data", "out.csv"))
    monkeypatch.setattr(_atomic, "make_path_posix", lambda path: path.replace("\\", "/"))
    monkeypatch.setattr(_atomic, "_create", lambda _, draft, *__: drafts.append(draft) or 1 / 0)
    with pytest.raises(ZeroDivisionError), _atomic.whole_or_nothing("out.csv", overwrite=False):
        pass
    assert drafts[0].startswith("C:/data/.draft-")

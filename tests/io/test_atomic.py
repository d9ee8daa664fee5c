import errno
from pathlib import Path

import fsspec
import pytest

from dask_mlfs.io._atomic import whole_or_nothing


def write(target, content=b"new", *, folder=False, overwrite=False, **options):
    with whole_or_nothing(target, overwrite=overwrite, folder=folder, **options) as (fs, draft):
        fs.pipe_file(f"{draft}/part" if folder else draft, content)


@pytest.mark.parametrize("folder", [False, True])
def test_output_appears_only_at_the_end_with_usual_permissions(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    with whole_or_nothing("out[1]", overwrite=False, folder=folder) as (_, draft):
        assert Path(draft).parent == tmp_path
        assert not Path("out[1]").exists()
    assert list(Path().iterdir()) == [Path("out[1]")]
    (Path.mkdir if folder else Path.touch)(Path("usual"))
    assert Path("out[1]").stat().st_mode == Path("usual").stat().st_mode


@pytest.mark.parametrize("folder", [False, True])
def test_an_interrupt_leaves_the_old_output_alone(tmp_path, folder):
    target = tmp_path / "out[1]"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_or_nothing(target, overwrite=True, folder=folder):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


def test_a_file_is_replaced_only_on_request(tmp_path):
    write(tmp_path / "out", b"old")
    with pytest.raises(FileExistsError, match=r"overwrite=True \(--overwrite\)"):
        write(tmp_path / "out")
    write(tmp_path / "out", overwrite=True)
    assert (tmp_path / "out").read_bytes() == b"new"


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(FileExistsError), whole_or_nothing(tmp_path / "out", overwrite=False):
        (tmp_path / "out").write_text("theirs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("protocol", ["file", "memory"])
def test_only_our_own_folder_is_replaced(tmp_path, protocol):
    target = f"{protocol}://{tmp_path}/out"
    write(target, b"old", folder=True)
    with pytest.raises(FileExistsError, match="is a folder; name a file"):
        write(target, overwrite=True)
    with pytest.raises(FileExistsError, match="folder of other files"):
        write(target, folder=True, overwrite=True, is_ours=lambda fs, path: False)
    write(target, folder=True, overwrite=True, is_ours=lambda fs, path: fs.exists(f"{path}/part"))
    fs = fsspec.filesystem(protocol)
    assert [fs.cat_file(path) for path in fs.find(str(tmp_path))] == [b"new"]


@pytest.mark.parametrize("folder", [False, True])
def test_a_missing_parent_is_named(tmp_path, folder):
    with pytest.raises(FileNotFoundError, match=r"cannot write .*out: there is no folder .*absent"):
        write(tmp_path / "absent" / "out", folder=folder)


def test_a_full_disk_names_the_target(tmp_path):
    with (
        pytest.raises(OSError, match=r"cannot write .*out: No space left"),
        whole_or_nothing(tmp_path / "out", overwrite=False),
    ):
        raise OSError(errno.ENOSPC, "from a worker")
    assert not list(tmp_path.iterdir())

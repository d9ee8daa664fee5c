"""Commands that are stopped or fail, run as real processes: one message, and nothing left."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from distributed import LocalCluster

from dask_mlfs.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and mounts")

# The real command, but with every block past the first few in temporary files.
SPOOLING = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
from dask_mlfs._blocks import keep
from dask_mlfs.cli import main
keep._MOST_IN_MEMORY = 1
{}
sys.exit(main())
"""
# Holds the command at its worst moment: shards written, and the output not yet in place.
HOLD = """
import time
from dask_mlfs.io import _atomic
def hold(*_):
    print("held", flush=True)
    time.sleep(300)
_atomic._move = hold
"""
DIE_ON_ANY_TASK = """
import os
from distributed import WorkerPlugin
class Die(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if finish == "executing":
            os._exit(1)
async def dask_setup(worker):
    await worker.plugin_add(Die())
"""


class Command:
    """Runs in a process group of its own, with empty folders for output and temporary files."""

    def __init__(self, folder):
        self.out, self.temporary = folder / "out", folder / "temporary"
        self.out.mkdir()
        self.temporary.mkdir()
        self.process = None

    def start(self, *arguments, setup="", under=(), **environment):
        self.process = subprocess.Popen(
            [*under, sys.executable, "-c", SPOOLING.format(setup), *map(str, arguments)],
            env=os.environ | {"TMPDIR": str(self.temporary)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        return self

    def message(self, status=1):
        """Its one line of error, once it has ended and left nothing behind."""
        _, errors = self.process.communicate(timeout=120)
        assert self.process.returncode == status, errors
        errors = re.sub(r"\ARead [\d,]+ rows with .*\n", "", errors)
        assert len(errors.splitlines()) == 1, errors
        assert [*self.out.iterdir(), *self.temporary.iterdir()] == []
        for _ in range(100):  # Python's resource tracker ends just after its parent.
            if not self.group():
                break
            time.sleep(0.1)
        assert self.group() == []
        return errors

    def group(self):
        members = []
        for process in psutil.process_iter():
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                if os.getpgid(process.pid) == self.process.pid and process.status() != "zombie":
                    members.append(process)
        return members


@pytest.fixture
def command(tmp_path):
    command = Command(tmp_path)
    yield command
    if command.process and command.group():
        os.killpg(command.process.pid, signal.SIGKILL)


@pytest.fixture
def prepare(tmp_path):
    """Arguments that read a file in about 30 blocks, which is enough for workers to open it."""
    path = tmp_path / "in/news.libsvm"
    path.parent.mkdir()
    path.write_text("".join(f"{row % 3} {row % 97 + 1}:{row}.5 99:1\n" for row in range(30_000)))
    return ["prepare", path, "--block-size", "20kB", "-o", tmp_path / "out/corpus"]


def small_disk(folder):
    """A prefix under which a command alone sees `folder` as an empty disk of 16 kB."""
    prefix = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=16k none "$0" && exec "$@"']
    prefix.append(str(folder))
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("mounting a disk needs root and unshare")
    return prefix


@pytest.mark.parametrize(
    ("place", "send", "number"),
    [
        ("threads", os.kill, signal.SIGTERM),
        ("processes", os.kill, signal.SIGTERM),
        ("processes", os.killpg, signal.SIGINT),  # As Ctrl-C does.
    ],
)
@pytest.mark.slow
def test_a_stopped_command_leaves_nothing(command, prepare, place, send, number):
    command.start(*prepare, "--scheduler", place, "--workers", 1, setup=HOLD)
    assert command.process.stdout.readline() == "held\n"
    assert any(command.out.iterdir())
    assert any(command.temporary.iterdir())
    send(command.process.pid, number)
    assert command.message(128 + number) == "dask-mlfs: interrupted\n"


@pytest.mark.slow
def test_ctrl_c_while_workers_start(command, prepare):
    command.start(*prepare, "--scheduler", "processes", "--workers", 1, setup=HOLD)
    while len(command.group()) < 3:  # Itself, Python's resource tracker and the worker.
        assert command.process.poll() is None
        time.sleep(0.05)
    os.killpg(command.process.pid, signal.SIGINT)
    assert command.message(130) == "dask-mlfs: interrupted\n"


@pytest.mark.slow
def test_its_own_cluster_listens_on_loopback_only(command, prepare):
    command.start(*prepare, "--scheduler", "processes", "--workers", 1, setup=HOLD)
    assert command.process.stdout.readline() == "held\n"
    sockets = [each for process in command.group() for each in process.net_connections()]
    hosts = [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]
    assert len(hosts) >= 3  # The scheduler, a nanny and a worker.
    assert set(hosts) == {"127.0.0.1"}


@pytest.mark.slow
def test_a_full_disk_for_the_output(command, prepare):
    message = command.start(*prepare, under=small_disk(command.out)).message()
    assert f"cannot write {command.out}/corpus: No space left" in message


@pytest.mark.slow
def test_a_full_disk_for_temporary_files(command, prepare):
    message = command.start(*prepare, under=small_disk(command.temporary)).message()
    assert "No space left" in message
    assert str(command.temporary) in message
    assert "DASK_TEMPORARY_DIRECTORY" in message


def test_an_unreachable_scheduler(command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = command.start("select", "demo", "--scheduler", address, "--wait", 1).message()
    assert f"Cannot reach a scheduler at {address}" in message


@pytest.mark.slow
def test_a_worker_that_keeps_dying(command, prepare):
    command.start(
        *prepare,
        *("--scheduler", "processes", "--workers", 1),
        DASK_DISTRIBUTED__WORKER__PRELOAD=repr([DIE_ON_ANY_TASK]),
        DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="1",
    )
    assert "Workers kept dying" in command.message()


@pytest.fixture
def empty_cluster():
    with LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


@pytest.mark.slow
def test_a_scheduler_with_no_workers(command, empty_cluster):
    command.start("select", "demo", "--scheduler", empty_cluster.scheduler_address, "--wait", 1)
    assert "has no workers" in command.message()


@pytest.mark.parametrize("hidden", ["in", "out"])
@pytest.mark.slow
def test_a_path_that_workers_cannot_see(command, prepare, empty_cluster, tmp_path, hidden):
    address = empty_cluster.scheduler_address
    start = [sys.executable, "-m", "dask", "worker", address, "--no-nanny", "--host", "127.0.0.1"]
    with subprocess.Popen([*small_disk(tmp_path / hidden), *start, "--no-dashboard"]) as worker:
        try:
            message = command.start(*prepare, "--scheduler", address, "--wait", 60).message()
        finally:
            worker.terminate()
    assert f"A worker cannot see {tmp_path / hidden}" in message


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--memory-limit", "50MB"], "at least 400MB"),
        (["--scheduler", "tls://127.0.0.1:8786"], "distributed.comm.tls"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_once(capsys, arguments, advice):
    assert main(["select", "demo", *arguments]) == 1
    assert advice in capsys.readouterr().err

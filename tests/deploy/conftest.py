"""As much of the image as there can be without a container engine."""

import csv
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from deploy_files import IMAGE_ENVIRONMENT, IMAGE_USER, ROOT

TOPICS = {"sport": "goal", "money": "bank", "science": "atom"}


class Image:
    """The wheel, installed read-only, with a read-only home and a user who is not root."""

    def __init__(self, root):
        self.root = root
        self.packages, self.home = root / "packages", root / "home"
        self.data, self.scratch = root / "data", root / "tmp"
        pip = [sys.executable, "-m", "pip", "-q"]
        subprocess.run([*pip, "wheel", "--no-deps", "-w", root, ROOT], check=True)
        install = ["install", "--no-deps", "--target", self.packages, *root.glob("*.whl")]
        subprocess.run([*pip, *install], check=True)
        for folder in (self.home, self.data, self.scratch):
            folder.mkdir()
            folder.chmod(0o777)
        subprocess.run(["chmod", "-R", "a-w", self.packages, self.home], check=True)
        root.chmod(0o755)
        self.environment = {
            "PATH": f"{self.packages}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(self.packages),
            "HOME": str(self.home),
            "TMPDIR": str(self.scratch),
            "NUMBA_CACHE_DIR": self.mounted(IMAGE_ENVIRONMENT["NUMBA_CACHE_DIR"]),
        } | {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}

    def mounted(self, text):
        """`text` with a container's /data and /tmp as they are here."""
        return re.sub(r"(?<![^=])/(data|tmp)\b", rf"{self.root}/\1", text)

    @contextmanager
    def start(self, command, environment=(), under=(), **streams):
        user = []
        if os.geteuid() == 0:
            # It keeps the right to read, since Python itself may be in root's home.
            user = ["setpriv", f"--reuid={IMAGE_USER}", f"--regid={IMAGE_USER}", "--clear-groups"]
            user += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
        with subprocess.Popen(
            [*under, *user, *map(str, command)],
            env=self.environment | dict(environment),
            cwd=self.home,
            text=True,
            start_new_session=True,
            **streams,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, command, environment=(), under=(), status=0):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self.start(command, environment, under, **pipes) as process:
            output, errors = process.communicate(timeout=240)
        assert process.returncode == status, errors
        return errors if status else output


@pytest.fixture(scope="session")
def image():
    """One for all tests, so that kernels are compiled once. pytest's folders admit one user."""
    with tempfile.TemporaryDirectory() as root:
        yield Image(Path(root))


@pytest.fixture(scope="session")
def news(image):
    """Documents in which one word gives away each label."""
    draw = random.Random(0)
    path = image.data / "news.csv"
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["text", "labels"])
        for _ in range(600):
            labels = draw.sample(list(TOPICS), draw.choice([1, 1, 2]))
            words = [f"word{draw.randrange(60)}" for _ in range(12)]
            table.writerow([" ".join(words + [TOPICS[each] for each in labels]), "|".join(labels)])
    return path


@pytest.fixture
def finds_topics(image, news):
    """A context in which a job must write the words that give labels away to a file."""

    @contextmanager
    def check():
        path = image.data / "features.csv"
        path.unlink(missing_ok=True)
        yield path
        with path.open() as file:
            assert {row["name"] for row in list(csv.DictReader(file))[:3]} == set(TOPICS.values())

    return check

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the workers, and before numpy loads
os.environ["no_proxy"] = "127.0.0.1"

import tempfile
from pathlib import Path

import pytest

from support import Project


@pytest.fixture(scope="session", autouse=True)
def sockets():
    """Commands stay warm as they do for users, but apart from a user's own. A socket's path has to be short."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_RUNTIME_DIR"] = folder
        yield Path(folder)


@pytest.fixture
def project(tmp_path, sockets):
    yield Project(tmp_path / "a course é")
    for socket in sockets.glob("*/*.socket"):  # its warm process then ends
        socket.unlink(missing_ok=True)

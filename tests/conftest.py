import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the workers, and before numpy loads
os.environ["REGMILL_WARM"] = "0"  # its own tests switch it on
os.environ["no_proxy"] = "127.0.0.1"

import pytest

from support import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a course é")

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the workers, and before numpy loads

import pytest

from support import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a course é")

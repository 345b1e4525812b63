"""Each zip here is a project of simulated data that a released commit built and accepted, without its cache."""

import json
import os
import re
import zipfile
from pathlib import Path

import pytest

from regmill.present.keys import flatten
from support import BIN

# Sentences, which each release may word anew, and judgements that CHANGELOG.md says have changed.
REWORDED = (".reason", ".alarms", ".verdicts.", ".stability.")


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_project_opens_whole_and_is_still_guarded(project, archive):
    with zipfile.ZipFile(archive) as file:
        file.extractall(project.root)
    old, old_files = project.numbers, set(project.results())
    said = project.run("check", status=1)
    moved = re.findall(r"^  models\.\w+: (\S+)", said, re.MULTILINE)
    assert said.startswith("No slide looks different") and "Check failed: 1 problem" in said and "edited" not in said
    assert moved and all(key.startswith(("verdicts.", "alarms")) for key in moved)

    new = dict(flatten(project.numbers))
    keys = {key: value for key, value in flatten(old) if value is not None}
    assert len(keys) > 1000 and keys.keys() - new.keys() == set() and old_files <= set(project.results())
    for key, value in keys.items():
        if not any(part in key for part in REWORDED):
            assert new[key] == (pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float) else value), key

    # With the Snakefile and the profile that it was given.
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    project.edit("formula: y ~ a\n", "formula: y ~ a\n    filter: a > 2\n")
    project.edit("    rows: {first: firm == 'f00' and year == 2010}\n", "")
    project.run("--cores", "2", program="snakemake", env=path)
    assert project.number("models.simple.n") < old["models"]["simple"]["n"]
    assert "slides/lecture.md:3" in project.run("check", status=1)
    assert json.loads(project.read("config/config.lock.json"))["format"] == 1

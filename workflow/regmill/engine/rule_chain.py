"""Files that a user's own rules make, judged by the content of all that they are made from."""

import os
from typing import NamedTuple

from regmill.engine.workspace import Workspace
from regmill.files import checksum, digest_or_none, read_sealed, replace_file, sealed, to_json
from regmill.problems import listing


class OwnJob(NamedTuple):
    rule: str
    output: str
    recipe: str  # a digest of its command and its params
    inputs: tuple[str, ...]  # its scripts too


class Chain:
    """The jobs that lead to one file which the config names. The last of them comes first."""

    def __init__(self, workspace: Workspace, jobs: list[OwnJob], results: str) -> None:
        self.workspace, self.jobs, self.source = workspace, jobs, jobs[0].output
        self._results_folder = results
        self.inputs = list(dict.fromkeys(path for job in jobs for path in job.inputs))
        self.results = [path.removeprefix(f"{results}/") for path in self.inputs if path.startswith(f"{results}/")]
        self.readers = [job for job in jobs if any(path.startswith(f"{results}/") for path in job.inputs)]
        self._made = [*(job.output for job in jobs), *(f"{results}/{path}" for path in self.results)]
        self.digests = {path: self._digest(path) for path in dict.fromkeys([*self.inputs, *self._made])}
        self.missing = [path for path in self.inputs if path not in self._made and self.digests[path] is None]
        self._record = workspace.cache("rules", checksum(os.fsencode(self.source)))

    def _digest(self, path: str) -> str | None:
        return digest_or_none(self.workspace.path(path))

    def _seen_by(self, job: OwnJob) -> dict[str, str | None]:
        return {"": job.recipe} | {path: self.digests[path] for path in (job.output, *job.inputs)}

    def stale(self) -> dict[OwnJob, str]:
        """With the reason. A missing file between two rules may have been temporary, and is no reason."""
        recorded, found = read_sealed(self._record) or {}, {}
        gone = {path for path in self._made[1:] if self.digests[path] is None}
        for job in self.jobs:
            before, now = recorded.get(job.output), self._seen_by(job)
            if before is None:
                found[job] = "not run by regmill before"
            elif changed := [
                path for path in {**before, **now} if before.get(path) != now.get(path) and path not in gone
            ]:
                found[job] = f"{listing([path or 'the rule' for path in changed], 4)} changed"
        return found

    def lacks(self, result: str) -> bool:
        """It is not there, and no rule of the chain makes it."""
        path = f"{self._results_folder}/{result}"
        return path not in (job.output for job in self.jobs) and not os.path.exists(self.workspace.path(path))

    def has_newer_inputs(self) -> bool:
        """Snakemake, left to itself, may then run a job whose inputs have the same content."""

        def time(path: str) -> float:
            return os.path.getmtime(location) if os.path.exists(location := self.workspace.path(path)) else 0

        return any(time(path) > time(job.output) for job in self.jobs for path in job.inputs)

    def look_again(self) -> None:
        """At what was made. What it was made from stays as first seen, so that a save meanwhile is not passed over."""
        self.digests |= {path: self._digest(path) for path in self._made}

    def record(self) -> None:
        self.look_again()
        replace_file(self._record, sealed({job.output: self._seen_by(job) for job in self.jobs}))


def recipe_digest(*parts: object) -> str:
    return checksum(to_json(list(map(repr, parts))))

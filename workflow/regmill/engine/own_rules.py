"""What one build knows of the user's own rules: which sources they make, and whether those can be used yet."""

from regmill.engine.ledger import Ledger
from regmill.engine.manifest import NUMBERS
from regmill.engine.publish import files_of
from regmill.engine.rule_chain import Chain, OwnJob
from regmill.engine.state import State, unchanged
from regmill.engine.workspace import SNAKEFILES
from regmill.files import digest_or_none, stamp
from regmill.problems import listing


class OwnRules:
    def __init__(self, ledger: Ledger, last: State | None) -> None:
        self.ledger, self.snapshot, self.workspace, self._last = ledger, ledger.snapshot, ledger.workspace, last
        self.snakefiles = {path: digest_or_none(self.workspace.path(path)) for path in SNAKEFILES}
        self.chains: dict[str, Chain] = {}  # by the source that they make
        self.due: dict[str, dict[OwnJob, str]] = {}  # by source: the jobs that have to run, and why
        self.settled: set[str] = set()  # sources whose rules have had their turn
        self.were_read = False  # Snakemake got as far as to show them

    def changed_since_last_build(self) -> bool:
        return self._last is not None and not unchanged(self.workspace, self._last.rule_files, self._last.checksums)

    def await_sources(self, sources: set[str]) -> None:
        if new := sources - self.snapshot.awaited:
            for chain in (self.chains[source] for source in new & self.chains.keys()):
                late = dict.fromkeys(chain.readers, "a result that it reads was made again")
                self.due[chain.source] = chain.stale() or late
            self.snapshot.awaited |= new
            self.ledger.forget()

    def take_over(self, source: str) -> None:
        """For a job that reads it. Snakemake starts one only when the user's rules have made its sources."""
        snapshot = self.snapshot
        was_awaited, digest = source in snapshot.awaited, snapshot.digests.get(source)
        was_touched = stamp(self.workspace.path(source)) != snapshot.stamps.get(source)
        if source not in self.settled and (was_awaited or was_touched):
            self.settled.add(source)
            self.chains[source].record()
            snapshot.read(source)
            if not was_awaited and digest not in (None, snapshot.digests[source]):
                self.ledger.forget()

    def settle(self, sources: set[str]) -> None:
        """After Snakemake has ended: a source is good if some job, perhaps on another machine, took it over."""
        for source in sorted(sources & self.snapshot.awaited):
            self.settled.add(source)
            (chain := self.chains[source]).look_again()
            self.snapshot.read(source)
            if chain.stale():
                rules = listing(dict.fromkeys(job.rule for job in chain.jobs))
                self.snapshot.refuse(source, f"{source} is out of date, and your rule {rules} did not make it again.")

    def conclude(self) -> None:
        """Where the rules were never read, what they made holds only if all that they read is as it was."""
        self.settle(set(self.chains))
        while self._refuse_what_rests_on_lost_results():
            self.ledger.forget()
        if self._last and not self.were_read:
            inputs = {path: digest for path, digest in self._last.rule_files.items() if path not in SNAKEFILES}
            for source in [] if unchanged(self.workspace, inputs, self._last.checksums) else self._last.made:
                self.snapshot.refuse(source, f"{source} may be out of date, as your rules did not run.")
                self.ledger.forget()

    def _refuse_what_rests_on_lost_results(self) -> bool:
        """A result that failed, or has left the config, may still lie in the folder until it is withdrawn."""
        usable = [one for one in self.chains.values() if one.results and one.source not in self.snapshot.unusable]
        current = files_of(self.ledger, self.ledger.steps if usable else ())
        old = (self._last.published.keys() if self._last else set()) - current.keys() - {NUMBERS}
        for chain in usable:
            if lost := [path for path in chain.results if path in old or (path not in current and chain.lacks(path))]:
                reason = f"{chain.source} is out of date, as your rule reads {listing(lost)}, which is not built."
                self.snapshot.refuse(chain.source, reason)
                return True
        return False

    def files_read(self) -> dict[str, str | None]:
        if self._last and not self.were_read:
            return self._last.rule_files
        return self.snakefiles | {path: one for chain in self.chains.values() for path, one in chain.digests.items()}

    def sources_made(self) -> list[str]:
        return self._last.made if self._last and not self.were_read else list(self.chains)

    def steps_run(self) -> list[dict[str, str]]:
        made = [jobs for source, jobs in self.due.items() if source not in self.snapshot.unusable]
        rules = {job.rule: why for jobs in made for job, why in reversed(jobs.items())}
        return [{"stage": "rule", "name": rule, "why": why} for rule, why in rules.items()]

    def warnings(self) -> list[str]:
        return [
            f"{source} is used as it is, since its rule's input {listing(chain.missing)} is missing."
            for source, chain in self.chains.items()
            if chain.missing and source not in self.snapshot.unusable
        ]

"""regmill check."""

import os
from argparse import Namespace
from pathlib import Path

from regmill.cli.project import bring_up_to_date, built_ledger, enter_project
from regmill.files import CACHE, replace_file
from regmill.problems import counted
from regmill.review.ci_files import job_summary, junit
from regmill.review.claims import check_claims
from regmill.review.drift import check_drift
from regmill.review.finding import Finding
from regmill.review.lock_file import lock_path, read_lock
from regmill.stages.numbers import Numbers

_MOST_UNSHOWN = 12


def run(arguments: Namespace) -> int:
    junit_file, summary_file = (given and os.path.abspath(given) for given in (arguments.junit, arguments.summary))
    config = enter_project(arguments.config)
    outcome = bring_up_to_date(config, arguments)
    findings = [Finding("build", f"{one['stage']} {one['name']}", one["message"]) for one in outcome.failed]
    findings, notes = findings or [Finding("build", "every stage")], [f"warning: {text}" for text in outcome.warnings]
    with built_ledger(config) as ledger:
        findings += check_claims(Numbers.of(ledger))
        if (lock := read_lock(config)) is None:
            notes.append(f"There is no {lock_path(config)} yet, so drift was not checked. `regmill accept` writes it.")
        else:
            findings += check_drift(ledger, lock)
            tree, accepted = Numbers.of(ledger).tree, lock["numbers"]
            if new := sum(name not in accepted.get(section, {}) for section in tree for name in tree[section]):
                notes.append(f"New since `regmill accept`, and not checked for drift: {counted(new, 'result')}.")
    if any(finding.failure and finding.group == "drift" for finding in findings):
        notes.append("Review what moved, then run `regmill accept`.")
    summary = job_summary(findings, notes).encode()
    replace_file(junit_file or f"{CACHE}/check/junit.xml", junit(findings))
    replace_file(summary_file or f"{CACHE}/check/summary.md", summary)
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("ab") as file:
            file.write(summary)
    return _report(findings, notes)


def _report(findings: list[Finding], notes: list[str]) -> int:
    failures = [finding for finding in findings if finding.failure]
    unshown = [one for one in failures if one.group == "drift" and not one.shown]
    left_out = set(unshown[_MOST_UNSHOWN:])
    lines = [str(finding.failure) for finding in failures if finding not in left_out]
    lines += [f"Numbers moved in {counted(len(left_out), 'more result')} that no document shows."] if left_out else []
    claims = counted(sum(finding.group == "claims" for finding in findings), "claim")
    print(
        *lines,
        *notes,
        f"Check failed: {counted(len(failures), 'problem')}." if failures else f"Check passed, with {claims}.",
        sep="\n",
    )
    return 1 if failures else 0

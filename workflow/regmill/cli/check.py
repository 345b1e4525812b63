"""regmill check."""

import os
from argparse import Namespace
from pathlib import Path

from regmill.cli.project import OpenProject
from regmill.files import replace_file
from regmill.privacy import for_terminal
from regmill.problems import counted
from regmill.review.checks import mistakes, since_accept
from regmill.review.ci_files import job_summary, junit
from regmill.review.finding import Finding


def run(project: OpenProject, arguments: Namespace) -> int:
    outcome = project.bring_up_to_date()
    findings = [Finding("build", f"{one['stage']} {one['name']}", one["message"]) for one in outcome.failed]
    with project.built_ledger() as ledger:
        changes, notes = since_accept(ledger)
        findings = [
            *(findings or [Finding("build", "every stage")]),
            *mistakes(ledger, Path(project.workspace.root)),
            *changes,
        ]
    notes = [*(f"warning: {text}" for text in outcome.warnings), *notes]
    summary = job_summary(findings, notes).encode()
    replace_file(arguments.junit or project.workspace.cache("check", "junit.xml"), junit(findings))
    replace_file(arguments.summary or project.workspace.cache("check", "summary.md"), summary)
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("ab") as file:
            file.write(summary)
    failures = [finding.failure for finding in findings if finding.failure]
    claims = counted(sum(finding.group == "claims" for finding in findings), "claim")
    verdict = f"Check failed: {counted(len(failures), 'problem')}." if failures else f"Check passed, with {claims}."
    print(for_terminal("\n\n".join([*failures, "\n".join([*notes, verdict])])))
    return 1 if failures else 0

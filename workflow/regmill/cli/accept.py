"""regmill accept."""

import sys
from argparse import Namespace
from pathlib import Path

from regmill.cli.output import print_problems
from regmill.cli.project import OpenProject
from regmill.privacy import for_terminal
from regmill.review.checks import mistakes
from regmill.review.lock_file import write_lock
from regmill.stages.since_accept.lock_file import lock_path


def run(project: OpenProject, arguments: Namespace) -> int:
    lock = lock_path(project.workspace.config)
    outcome = project.bring_up_to_date()
    print_problems(outcome)
    if outcome.failed:
        print("Nothing was accepted. Mend the build first.", file=sys.stderr)
        return 1
    with project.built_ledger() as ledger:
        for finding in mistakes(ledger, Path(project.workspace.root)):
            if finding.failure:
                print(for_terminal(f"warning: accepting does not mend this: {finding.failure}"), file=sys.stderr)
        write_lock(ledger, project.workspace.path(lock))
    project.bring_up_to_date(quiet=True)  # the report lists what is not accepted
    print(f"What the documents show today is accepted. Commit {lock}.")
    return 0

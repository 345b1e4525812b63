"""regmill accept."""

import sys
from argparse import Namespace
from pathlib import Path

from regmill.cli.output import print_problems
from regmill.cli.project import bring_up_to_date, built_ledger, enter_project
from regmill.privacy import for_terminal
from regmill.review.checks import mistakes
from regmill.review.lock_file import write_lock
from regmill.stages.since_accept.lock_file import lock_path


def run(arguments: Namespace) -> int:
    config = enter_project(arguments.config)
    outcome = bring_up_to_date(config, arguments)
    print_problems(outcome)
    if outcome.failed:
        print("Nothing was accepted. Mend the build first.", file=sys.stderr)
        return 1
    with built_ledger(config) as ledger:
        for finding in mistakes(ledger, Path.cwd()):
            if finding.failure:
                print(for_terminal(f"warning: accepting does not mend this: {finding.failure}"), file=sys.stderr)
        write_lock(ledger, lock_path(config))
    bring_up_to_date(config, arguments, quiet=True)  # the report lists what is not accepted
    print(f"What the documents show today is accepted. Commit {lock_path(config)}.")
    return 0

"""regmill accept."""

import sys
from argparse import Namespace

from regmill.cli.output import print_problems
from regmill.cli.project import bring_up_to_date, built_ledger, enter_project
from regmill.review.claims import check_claims
from regmill.review.lock_file import lock_path, write_lock
from regmill.stages.numbers import Numbers


def run(arguments: Namespace) -> int:
    config = enter_project(arguments.config)
    outcome = bring_up_to_date(config, arguments)
    print_problems(outcome)
    if outcome.failed:
        print("Nothing was accepted. Mend the build first.", file=sys.stderr)
        return 1
    with built_ledger(config) as ledger:
        write_lock(ledger)
        for finding in check_claims(Numbers.of(ledger)):
            if finding.failure:
                print(f"warning: `regmill check` will still fail: {finding.failure}", file=sys.stderr)
    print(f"Today's numbers are the reviewed ones. Commit {lock_path(config)}.")
    return 0

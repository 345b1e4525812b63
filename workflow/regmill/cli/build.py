"""regmill build."""

from argparse import Namespace

from regmill.cli.output import print_json, print_problems, step_line, summary_line
from regmill.cli.project import bring_up_to_date, enter_project, runner_for


def run(arguments: Namespace) -> int:
    config = enter_project(arguments.config)
    if arguments.dry_run:
        outcome = runner_for(config, arguments).dry_run(arguments.names)
    elif not (arguments.names or arguments.passed_on):
        outcome = bring_up_to_date(config, arguments)
    elif built := runner_for(config, arguments).build(arguments.names):
        outcome = built
    else:
        return 0  # Snakemake has listed or drawn the jobs
    print_problems(outcome)
    if arguments.json:
        print_json(outcome)
    elif arguments.dry_run:
        print(*map(step_line, outcome.ran), summary_line(outcome, "Would run"), sep="\n")
    else:
        print(summary_line(outcome))
    return 1 if outcome.failed else 0

"""regmill build."""

from argparse import Namespace

from regmill.cli.output import print_json, print_problems, step_line, summary_line
from regmill.cli.project import OpenProject


def run(project: OpenProject, arguments: Namespace) -> int:
    if arguments.dry_run:
        outcome = project.runner().dry_run(arguments.names)
    elif not (arguments.names or arguments.passed_on):
        outcome = project.bring_up_to_date()
    elif built := project.runner().build(arguments.names):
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

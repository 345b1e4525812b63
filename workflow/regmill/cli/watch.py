"""regmill watch: one warm process that builds whenever a file that the build reads is saved."""

import signal
import sys
import time
from argparse import Namespace

from regmill.cli.output import print_problems, summary_line
from regmill.cli.project import enter_project, runner_for
from regmill.engine.outcome import Outcome
from regmill.files import stamp
from regmill.problems import UsageError

# A project has a handful of sources, and asking for their stamps works on network and container mounts too.
_POLL_SECONDS = 0.01


def run(arguments: Namespace) -> int:
    config = enter_project(arguments.config)
    runner = runner_for(config, arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            began = time.monotonic()
            runner.watched[config] = stamp(config)
            try:
                outcome = runner.build([]) or Outcome()
                print_problems(outcome)
                print(f"{summary_line(outcome)} {time.monotonic() - began:.2f} s. Watching; Ctrl-C ends.")
            except (UsageError, OSError) as error:
                print(f"{error}\nWatching for the next save.", file=sys.stderr)
                runner.watched |= {path: stamp(path) for path in runner.watched if path != config}
            _await_save(runner.watched)
    except KeyboardInterrupt:
        return 0


def _await_save(built: dict[str, list[int] | None]) -> None:
    """Until the files differ from those built, and have stopped changing."""
    before, now = built, built
    while now == built or now != before:
        time.sleep(_POLL_SECONDS)
        before, now = now, {path: stamp(path) for path in built}

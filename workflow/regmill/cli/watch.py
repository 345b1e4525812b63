"""regmill watch: `regmill build`, whenever a file that the build reads is saved."""

import glob
import os
import signal
import time
from argparse import Namespace

from regmill.cli import build
from regmill.cli.output import print_refusal
from regmill.cli.project import OpenProject
from regmill.cli.report_server import ReportServer
from regmill.cli.warm import address
from regmill.cli.warm.client import keep_warm
from regmill.engine.state import is_current, read_state
from regmill.engine.workspace import Workspace
from regmill.files import stamp
from regmill.problems import UsageError

# A project has a handful of sources, and asking for their stamps works on network and container mounts too.
_POLL_SECONDS = 0.005
_POLLS_PER_VISIT = 10_000
Stamps = dict[str, list[int] | None]


def run(project: OpenProject, arguments: Namespace) -> int:
    workspace = project.workspace
    vars(arguments).update(names=[], dry_run=False, json=False)
    server = ReportServer()
    print(f"The report is at {server.address}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            began, before = time.monotonic(), _stamps(workspace)
            if (status := _build(project, arguments)) == 130:
                return 0
            now, state = _stamps(workspace), read_state(workspace)
            server.announce(workspace.path(state.results) if state else None, refused=status == 2)
            print(f"{time.monotonic() - began:.2f} s. Watching; Ctrl-C ends.")
            # The user's rules change files too, so a difference from before is no save if all is current.
            _await_save(workspace, now if state and is_current(workspace, state) else now | before)
    except KeyboardInterrupt:
        return 0


def _build(project: OpenProject, arguments: Namespace) -> int:
    words = ["build", "--cores", str(project.cores), *(["--config", arguments.config] if arguments.config else [])]
    try:
        status = project.hand_over(words, only_builds=True)
        return build.run(project, arguments) if status is None else status
    except (UsageError, OSError) as error:
        return print_refusal(error, arguments)


def _stamps(workspace: Workspace) -> Stamps:
    """Also of the files beside the config, as one that it includes may be what keeps it from being read."""
    state = read_state(workspace)
    beside = glob.glob(os.path.join(glob.escape(os.path.dirname(workspace.config)), "*.y*ml"), root_dir=workspace.root)
    paths = [workspace.config, *beside, *(state.sources | state.rule_files if state else ())]
    return {path: stamp(workspace.path(path)) for path in paths}


def _await_save(workspace: Workspace, built: Stamps) -> None:
    """Until the files differ from those built, and have stopped changing."""
    before, now, polls = built, built, 0
    while now == built or now != before:
        time.sleep(_POLL_SECONDS)
        before, now, polls = now, {path: stamp(workspace.path(path)) for path in built}, polls + 1
        if polls % _POLLS_PER_VISIT == 0 and address.is_wanted():
            keep_warm(workspace.root)

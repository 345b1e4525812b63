"""The arguments after --, which only Snakemake's own parser understands."""

import os
from collections.abc import Callable
from pathlib import Path

from regmill.engine.workspace import Workspace
from regmill.problems import UsageError

# Those of profiles/default: reading a profile would build Snakemake's parser twice.
_SETTINGS = ["--workflow-profile", "none", "--nolock", "--force-use-threads", "--rerun-incomplete", "--keep-going"]
_SETTINGS += ["--scheduler", "greedy"]


def as_call(
    words: list[str], workspace: Workspace, snakefile: Path, targets: list[str], cores: int
) -> tuple[Callable[[], bool], bool]:
    """What runs Snakemake, and whether that reaches all the targets, which --until and the like do not."""
    from snakemake.cli import args_to_api, parse_args

    profile = os.environ.pop("SNAKEMAKE_PROFILE", None)  # it is for the snakemake command, and may name a cluster
    try:
        parser, given = parse_args([*words, *_SETTINGS])
    except SystemExit:
        raise UsageError("Snakemake did not accept the arguments after --. `snakemake --help` lists them.") from None
    finally:
        os.environ |= {"SNAKEMAKE_PROFILE": profile} if profile else {}
    reaches_all, is_local = not (given.targets or given.until or given.omit_from), given.executor in (None, "local")
    given.targets = given.targets or targets
    given.cores = given.cores or (None if given.jobs and is_local else cores)
    given.snakefile, given.directory = given.snakefile or snakefile, Path(workspace.root)
    given.scheduler_subsample = given.scheduler_subsample or max(given.cores or 0, given.jobs or 0, 4)
    given.config = [*(given.config or []), f"regmill={workspace.config}"]
    return lambda: bool(args_to_api(given, parser)), reaches_all

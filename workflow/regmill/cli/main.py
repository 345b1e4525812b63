"""The regmill command. Each subcommand imports what it needs, since most runs have nothing to do."""

import argparse
import contextlib
import gc
import importlib
import io
import os
import sys
from typing import TYPE_CHECKING

from regmill.problems import UsageError

if TYPE_CHECKING:
    from regmill.engine.pool import Pool

_COMMANDS = {
    "init": "write a small working project; overwrites nothing",
    "build": "bring results/ up to date",
    "watch": "build on every save",
    "show": "print a model's summary, a table or one number",
    "check": "build, then fail on a false claim, an unknown key or a slide that looks different",
    "accept": "record what the documents show today as reviewed",
    "adopt": "find the key of each number that is typed in a document",
    "clean": "drop the cache entries that no current result uses",
    "schema": "print the config's JSON Schema, for editors",
}


def run() -> None:
    gc.set_threshold(1_000_000)  # a short run makes little garbage, and looking for it costs a tenth of the imports
    sys.setswitchinterval(0.0002)  # or a stage that runs here keeps the jobs beside it from reaching their workers
    os._exit(run_here(sys.argv[1:]))  # everything is on disk, and tearing Snakemake down takes longer than a small fit


def run_here(words: list[str], warm_pool: "Pool | None" = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        status = main(words, warm_pool)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("Interrupted. Finished work is kept.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 1


def main(words: list[str], warm_pool: "Pool | None" = None) -> int:
    split = words.index("--") if "--" in words else len(words)
    arguments = _parser().parse_args(words[:split])
    arguments.passed_on = words[split + 1 :]
    try:
        if not hasattr(arguments, "cores"):  # it builds nothing
            return _carry_out(arguments.command, arguments)
        from regmill.cli.project import OpenProject

        with contextlib.closing(OpenProject(arguments, warm_pool)) as project:
            only_builds = arguments.command == "build" and not (arguments.names or arguments.dry_run)
            status = None if arguments.command == "watch" else project.hand_over(words, only_builds)
            return _carry_out(arguments.command, project, arguments) if status is None else status
    except (UsageError, OSError) as error:
        if isinstance(error, BrokenPipeError):
            raise
        from regmill.cli.output import print_refusal

        return print_refusal(error, arguments)


def _carry_out(command: str, *given: object) -> int:
    status: int = importlib.import_module(f"regmill.cli.{command}").run(*given)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("regmill", description="A cached regression pipeline that keeps slides true.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands = {name: subparsers.add_parser(name, help=about, description=about) for name, about in _COMMANDS.items()}
    for name in ("build", "watch", "show", "check", "accept", "adopt", "clean"):
        commands[name].add_argument(
            "--config", metavar="FILE", help="default: config/config.yaml, here or in a folder above"
        )
        if name != "clean":
            commands[name].add_argument("--cores", type=_cores, default="all", metavar="N", help="default: all")
    commands["init"].add_argument("folder", nargs="?", default=".", metavar="DIR")
    start = commands["init"].add_mutually_exclusive_group()
    start.add_argument("--data", metavar="FILE", help="start from this data file")
    start.add_argument("--example", choices=["course"], help="start from a course of twelve lectures")
    commands["build"].add_argument("names", nargs="*", metavar="NAME", help="build only these; default: everything")
    commands["build"].add_argument("-n", "--dry-run", action="store_true", help="say what would run, and why")
    commands["build"].add_argument("--json", action="store_true", help="print what ran as JSON")
    commands["build"].epilog = "Arguments after -- go to Snakemake."
    commands["show"].add_argument("name", metavar="NAME-OR-KEY")
    commands["adopt"].add_argument("document", metavar="DOCUMENT")
    commands["adopt"].add_argument("--write", metavar="FILE", help="a copy, with a placeholder for each sure match")
    commands["adopt"].add_argument("--json", action="store_true", help="print each number as JSON")
    commands["check"].add_argument("--junit", metavar="FILE", help="default: .regmill/check/junit.xml")
    commands["check"].add_argument("--summary", metavar="FILE", help="default: .regmill/check/summary.md")
    return parser


def _cores(text: str) -> int:
    if text == "all":
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1, or all")
    return int(text)

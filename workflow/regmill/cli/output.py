"""What a build prints: progress on standard error, and its outcome."""

import contextlib
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import orjson

from regmill.engine.outcome import Outcome
from regmill.privacy import for_terminal
from regmill.problems import UsageError, counted, listing

if TYPE_CHECKING:
    from regmill.engine.build import Build

_MOST_FAILURES = 40


def progress_display(quiet: bool) -> Callable[["Build"], Any]:
    if sys.stderr.isatty():
        return _bar
    return (lambda build: contextlib.nullcontext()) if quiet else _lines


@contextlib.contextmanager
def _bar(build: "Build") -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task("starting", total=None)

        def advance(step: dict[str, str] | None) -> None:
            named = f"{step['stage']} {step['name']}" if step else None
            progress.update(bar, advance=1, total=build.pending or None, description=named)

        build.on_step = advance
        yield


@contextlib.contextmanager
def _lines(build: "Build") -> Iterator[None]:
    def say(step: dict[str, str] | None) -> None:
        if step:
            sys.stderr.write(step_line(step) + "\n")

    build.on_step = say
    yield


def step_line(step: dict[str, str]) -> str:
    return f"{step['stage']:<8} {step['name']}{' ' + step['part'] if 'part' in step else ''}: {step['why']}"


def print_json(outcome: Outcome) -> None:
    # As bytes, since JSON is UTF-8 whatever the terminal's encoding.
    failed = [one | {"message": for_terminal(one["message"])} for one in outcome.failed]
    sys.stdout.buffer.write(orjson.dumps({"ran": outcome.ran, "cached": outcome.cached, "failed": failed}) + b"\n")


def print_refusal(error: UsageError | OSError, arguments: Namespace) -> int:
    """Returns the exit status."""
    message = str(error)
    if isinstance(error, OSError):
        message = f"{error.filename or 'regmill'}: {error.strerror}. Mend that and run it again."
    print(for_terminal(message), file=sys.stderr)
    if getattr(arguments, "json", False):
        print_json(Outcome(failed=[{"stage": "config", "name": arguments.config or "config", "message": message}]))
    return 2 if isinstance(error, UsageError) else 1


def print_problems(outcome: Outcome) -> None:
    lines = [f"warning: {warning}" for warning in outcome.warnings]
    lines += [f"error: {failure['message']}" for failure in outcome.failed[:_MOST_FAILURES]]
    if (more := len(outcome.failed) - _MOST_FAILURES) > 0:
        lines.append(f"{more:,} more failed. `regmill build --json` lists them all.")
    failed = {failure["name"] for failure in outcome.failed}
    if blocked := [name for name in outcome.blocked if name not in failed]:
        lines.append(f"Not built, and withdrawn from the results: {listing(blocked, 12)}.")
    if lines:
        print(for_terminal("\n".join(lines)), file=sys.stderr)


def summary_line(outcome: Outcome, verb: str = "Ran") -> str:
    if not outcome.ran and not outcome.failed:
        return f"Up to date: {counted(outcome.cached, 'step')} cached."
    stages = ", ".join(f"{count} {stage}" for stage, count in Counter(step["stage"] for step in outcome.ran).items())
    failed = f", {len(outcome.failed):,} failed" if outcome.failed else ""
    ran = counted(len(outcome.ran), "step") + (f" ({stages})" if stages else "")
    return f"{verb} {ran}; {outcome.cached:,} cached{failed}."

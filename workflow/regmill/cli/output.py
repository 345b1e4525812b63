"""What a build prints: progress on standard error, and its outcome."""

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import orjson

from regmill.engine.outcome import Outcome
from regmill.privacy import revealed, withheld
from regmill.problems import counted, listing

if TYPE_CHECKING:
    from regmill.engine.build import Build

_MOST_FAILURES = 40


def for_terminal(text: str) -> str:
    """Many people read a CI log, so there it holds no row's name and no cell."""
    return withheld(text) if os.environ.get("CI") else revealed(text)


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

        def advance(task: Any, why: str | None) -> None:
            progress.update(bar, advance=1, total=build.pending, description=f"{task.stage} {task.name}")

        build.on_task = advance
        yield


@contextlib.contextmanager
def _lines(build: "Build") -> Iterator[None]:
    from regmill.engine.verdict import described

    def say(task: Any, why: str | None) -> None:
        if why:
            sys.stderr.write(step_line(described(task, why=why)) + "\n")

    build.on_task = say
    yield


def step_line(step: dict[str, str]) -> str:
    return f"{step['stage']:<9}{step['name']}{' ' + step['part'] if 'part' in step else ''}: {step['why']}"


def print_json(outcome: Outcome) -> None:
    # As bytes, since JSON is UTF-8 whatever the terminal's encoding.
    sys.stdout.buffer.write(
        orjson.dumps({"ran": outcome.ran, "cached": outcome.cached, "failed": outcome.failed}) + b"\n"
    )


def print_problems(outcome: Outcome) -> None:
    lines = [f"warning: {warning}" for warning in outcome.warnings]
    lines += [f"error: {failure['message']}" for failure in outcome.failed[:_MOST_FAILURES]]
    if (more := len(outcome.failed) - _MOST_FAILURES) > 0:
        lines.append(f"{more:,} more failed. `regmill build --json` lists them all.")
    failed = {failure["name"] for failure in outcome.failed}
    if blocked := [name for name in outcome.blocked if name not in failed]:
        lines.append(f"Not built, and withdrawn from the results: {listing(blocked, 12)}.")
    if lines:
        print("\n".join(lines), file=sys.stderr)


def summary_line(outcome: Outcome, verb: str = "Ran") -> str:
    if not outcome.ran and not outcome.failed:
        return f"Up to date: {counted(outcome.cached, 'step')} cached."
    stages = ", ".join(f"{count} {stage}" for stage, count in Counter(step["stage"] for step in outcome.ran).items())
    failed = f", {len(outcome.failed):,} failed" if outcome.failed else ""
    ran = counted(len(outcome.ran), "step") + (f" ({stages})" if stages else "")
    return f"{verb} {ran}; {outcome.cached:,} cached{failed}."

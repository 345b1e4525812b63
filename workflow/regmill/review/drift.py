"""The recorded numbers that moved where no placeholder prints the change, as one finding."""

from typing import Any

from regmill.present.number_text import format_value
from regmill.privacy import private
from regmill.problems import counted, listing
from regmill.records.lock import Cause
from regmill.review.finding import Finding
from regmill.stages.since_accept.changes import SinceAccept
from regmill.stages.since_accept.moves import Move
from regmill.stages.since_accept.private_keys import PrivateKeys

_MOST_ENTRIES = 8


def check_drift(since: SinceAccept) -> tuple[Finding, list[Cause]]:
    """The finding, and its causes."""
    reported = {(change.document, change.name) for change in since.changes}
    shown = {one.key for found in since.shown.values() for one in found if (one.document, one.name) in reported}
    entries = [f"{section}.{name}" for section, names in since.lock.numbers.items() for name in names]
    moved = {entry: rest for entry in entries if (rest := [m for m in since.moves_of(entry) if m.key not in shown])}
    if not moved:
        return Finding("drift", "recorded numbers"), []
    keys, count = PrivateKeys(since.numbers), counted(sum(map(len, moved.values())), "number")
    lines = [f"{'Besides, ' if since.changes else 'No slide looks different, but '}{count} moved:"]
    for entry, moves in list(moved.items())[:_MOST_ENTRIES]:
        # Estimates say most about what happened.
        telling = min(moves, key=lambda one: (not one.key.endswith((".estimate", ".mean")), ".Intercept." in one.key))
        example = _beside(telling, entry)
        example = private(example) if keys.holds(telling.key) else example
        lines.append(f"  {entry}: {example}" + (f", and {len(moves) - 1:,} more" if len(moves) > 1 else ""))
    if others := list(moved)[_MOST_ENTRIES:]:
        lines.append(f"  and in {listing(others)}")
    causes = [cause for entry in moved for cause in since.causes_of(entry) or [since.causes.otherwise]]
    return Finding("drift", "recorded numbers", "\n".join(lines)), causes


def _beside(move: Move, entry: str) -> str:
    def text(value: Any, format: str) -> str:
        if isinstance(value, list):
            return ", ".join(map(str, value)) or "(none)"
        if value is None or isinstance(value, dict):
            return "undefined" if value is None else "defined"
        return format_value(value, format if isinstance(value, float) else None)

    format = next((one for one in (".3g", ".5g", ".7g") if text(move.old, one) != text(move.new, one)), ".9g")
    return f"{move.key[len(entry) + 1 :]} {text(move.old, format)} → {text(move.new, format)}".lstrip()

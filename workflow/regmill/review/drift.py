"""The numbers that have moved since they were accepted: old, new, the cause, and where they are shown."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from regmill.config.expression import parse_expression
from regmill.engine.ledger import Ledger
from regmill.engine.reasons import explain
from regmill.files import Json
from regmill.present.number_text import format_value
from regmill.problems import Problem, counted, listing
from regmill.review.finding import Finding
from regmill.review.lock_file import made_from, table_digests
from regmill.review.places import Places

_NOISE = 1e-7  # relative; processors and library versions differ from about the tenth digit
_SCALES = ("se", "sd", "observed", "rmse")  # a value that should be zero is noise beside these
_UNIT_FREE = (
    "statistic", "shift", "size", "skewness", "r2", "r2_adj", "pseudo_r2", "f", "lr", "nested_f", "nested_lr",
    "delta_aic", "delta_aicc", "delta_bic", "delta_r2", "studentized", "cooks",
)  # fmt: skip
_EXAMPLES = 3


class Move(NamedTuple):
    key: str
    old: Any
    new: Any


def check_drift(ledger: Ledger, lock: Json) -> Iterator[Finding]:
    """What documents show comes first. An entry that was added or removed since has not moved."""
    places = Places(ledger)
    causes = _Causes(ledger, lock)
    findings = list(_moved_numbers(places, causes, lock["numbers"]))
    named = {place for finding in findings if finding.shown for place in places.of_entry.get(finding.name, [])}
    for entry, digest in table_digests(ledger).items():
        unnamed = [place for place in places.of_table[entry] if place not in named]
        if unnamed and digest != lock["tables"].get(entry, digest):
            text = f"{entry}: it prints other numbers, as {causes.of(entry, 'its options changed')}."
            findings.append(_shown_at(entry, text, unnamed))
    yield from sorted(
        findings, key=lambda finding: (not finding.shown, finding.shown and finding.name not in places.of_key)
    )


def _moved_numbers(places: Places, causes: "_Causes", accepted: Json) -> Iterator[Finding]:
    for section, entries in places.numbers.tree.items():
        for name, now in entries.items():
            if name in accepted.get(section, {}) and (section, name) not in places.numbers.unfinished:
                moves = list(_moves({name: accepted[section][name]}, {name: now}, f"{section}."))
                yield from _findings(f"{section}.{name}", moves, places, causes)


def _findings(entry: str, moves: list[Move], places: Places, causes: "_Causes") -> Iterator[Finding]:
    """One for each number that a document shows, and one for the rest of the entry."""
    if not moves:
        yield Finding("drift", entry)
        return
    cause = causes.of(entry)
    for move in (move for move in moves if move.key in places.of_key):
        yield _shown_at(move.key, f"{_change(move, places)}, as {cause}.", places.of_key[move.key])
    if rest := [move for move in moves if move.key not in places.of_key]:
        # Estimates say most about what happened.
        rest.sort(key=lambda move: not move.key.endswith(".estimate") or ".Intercept." in move.key)
        examples = "".join(f"\n  {_change(move, places)}" for move in rest[:_EXAMPLES])
        text = f"{entry}: {counted(len(rest), 'number')} moved, as {cause}."
        yield _shown_at(entry, text, places.of_entry.get(entry, []), examples)


def _shown_at(name: str, text: str, where: list[str], examples: str = "") -> Finding:
    return Finding("drift", name, text + (f" Shown at {listing(where, 200)}." if where else "") + examples, bool(where))


def _moves(old: Json, new: Json, prefix: str) -> Iterator[Move]:
    for name, before in old.items():
        now = new.get(name)
        if isinstance(before, dict):
            # The numbers of a named row or point that the config no longer asks for have not moved.
            if isinstance(now, dict) or prefix.endswith(".terms."):
                yield from _moves(before, now or {}, f"{prefix}{name}.")
        elif (name in new or not new) and _differs(name, before, now, old, prefix):
            yield Move(prefix + name, before, now)


def _differs(name: str, before: Any, now: Any, siblings: Json, prefix: str) -> bool:
    if not (isinstance(before, float) and isinstance(now, float)):
        return bool(before != now)
    if name == "p" or name.endswith("_p"):
        return abs(before - now) > 100 * _NOISE * max(before, now)  # a far tail magnifies its statistic's noise
    unit_free = name in _UNIT_FREE or ".correlations." in prefix
    scale = 1.0 if unit_free else max(abs(x) if isinstance(x := siblings.get(key), float) else 0.0 for key in _SCALES)
    return abs(before - now) > _NOISE * max(abs(before), abs(now), scale)


def _change(move: Move, places: Places) -> str:
    def text(value: Any, format: str | None) -> str:
        try:
            return format_value(value, format if isinstance(value, int | float) else None) or "empty"
        except Problem:
            return "undefined"

    formats = [places.formats.get(move.key), ".5g", ".9g"]
    format = next((one for one in formats if text(move.old, one) != text(move.new, one)), None)
    alike = move.key in places.formats and format != formats[0]
    note = f" (still printed as {text(move.new, formats[0])})" if alike else ""
    return f"{move.key} was {text(move.old, format)} and is {text(move.new, format)}{note}"


class _Causes:
    def __init__(self, ledger: Ledger, lock: Json) -> None:
        self.config, self.before, self.now = ledger.project.config, lock["made_from"], made_from(ledger)
        self.upgraded = [
            f"{name} {version}" for name, version in ledger.versions.items() if lock["versions"].get(name) != version
        ]

    def of(self, entry: str, otherwise: str = "regmill or the machine changed") -> str:
        fallback = f"the software changed ({listing(self.upgraded)})" if self.upgraded else otherwise
        return "; ".join(list(dict.fromkeys(self._reasons(entry)))[:4]) or fallback

    def _reasons(self, entry: str) -> Iterator[str]:
        before, now = self.before.get(entry, {}), self.now.get(entry, {})
        if before != now:
            yield from explain(before, now).split("; ")
        section, _, name = entry.partition(".")
        if section == "comparisons":
            for model in self.config.comparisons[name].models:
                yield from self._reasons(f"models.{model}")
        elif section == "numbers" and name in self.config.numbers:
            number = self.config.numbers[name]
            for key in parse_expression(number.value).names() if number.value else [str(number.key)]:
                yield from self._reasons(".".join(key.split(".")[:2]) if "." in key else f"numbers.{key}")

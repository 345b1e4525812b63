"""How likely a slide is to show each key, given the words around a number, and to type it as it is typed.

The constants are rough frequencies. tests/review/test_adopt.py measures what they achieve.
"""

import math
from functools import cached_property

from regmill.review.adoption import vocabulary
from regmill.review.adoption.catalogue import Catalogue, Key, Piece
from regmill.review.adoption.context import Sighting
from regmill.review.adoption.typed import Typed

_UNSAID = 0.12  # the weight of what no word nearby suggests
_CONVENTIONS = {0, 0.001, 0.01, 0.025, 0.05, 0.1, 0.5, 0.9, 0.95, 0.975, 0.99, 1, 1.96, 1.645, 2.58, 2.576}
_SLIPS = 0.1  # of typed results, the share that is mistyped or stale


class Evidence:
    def __init__(self, sighting: Sighting, catalogue: Catalogue) -> None:
        self.sighting, self.catalogue, self.said = sighting, catalogue, sighting.said
        self._subjects: dict[str, float] = {}
        self._totals: dict[object, float] = {}

    @cached_property
    def measures(self) -> dict[str, float]:
        """The chance of each measure that is suggested."""
        said = {name: strength for name, strength in self.said["measure"].items() if strength}
        for_new_row = self.said["manner"].get("NEW_ROW", 0)
        for end in ("low", "high"):
            kinds = {"ci": 0.4, "pi": 0.1 + for_new_row, "odds_ratio": 0.3, "rate_ratio": 0.2}
            said |= {f"{kind}_{end}": said[end] * share for kind, share in kinds.items() if end in said}
        if "p" in said and said.get("f", 0) > 0.1:
            said |= {"f_p": 2 * said["p"], "nested_p": said["p"]}
        said = {name: strength for name, strength in said.items() if name in self.catalogue.analyses}
        self._all_measures = sum(said.values()) + _UNSAID
        return {name: strength / self._all_measures for name, strength in said.items()}

    def of(self, key: Key) -> float:
        """Its chance among the keys of its owner."""
        usual = vocabulary.MEASURES.get(key.measure, vocabulary.RARE).share if key.owner != "numbers" else 0.05
        chance = self.measures.get(key.measure, 0) + _UNSAID * usual / self._all_measures
        if key.measure not in self._totals:
            self._totals[key.measure] = sum(map(self._analysis, self.catalogue.analyses[key.measure]))
        chance *= self._analysis(key.analysis) / self._totals[key.measure]
        for name, siblings in key.subjects:
            chance *= (self.subject(name) + _UNSAID / 2 / len(siblings)) / self._rivals(key, siblings)
        return chance

    def _analysis(self, parts: tuple[str, ...]) -> float:
        said = self.said["analysis"]
        return math.prod((0.2 if part == "comparisons" else 0.02) + 6 * said.get(part, 0) ** 2 for part in parts)

    def _rivals(self, key: Key, siblings: tuple[str, ...]) -> float:
        """A column that is spoken of, and is no term of the model, counts against all its terms."""
        if (key.owner, siblings) not in self._totals:
            outcome = self.catalogue.outcomes.get(key.owner)
            foreign = max((x for name, x in self.said["subject"].items() if name != outcome), default=0)
            self._totals[key.owner, siblings] = max(sum(map(self.subject, siblings)), 0.3 * foreign**2) + _UNSAID / 2
        return self._totals[key.owner, siblings]

    def subject(self, name: str) -> float:
        if name not in self._subjects:
            pieces = self.catalogue.pieces[name]
            strength = min(map(self._piece, pieces))
            if len(pieces) > 1:
                strength = strength + 0.3 if self.said["manner"].get("INTERACTION", 0) > 0.7 else strength * 0.7
            self._subjects[name] = strength**2
        return self._subjects[name]

    def _piece(self, piece: Piece) -> float:
        said = self.said["subject"]
        column = said.get(piece.column, 0)
        if piece.squared:
            return (column + 0.2) * (0.3 + 1.5 * self.said["manner"].get("SQUARE", 0))
        return max(said.get(piece.level, 0), 0.6 * column) if piece.level else column

    @cached_property
    def of_no_result(self) -> float:
        """The chance that it is no result of this project, and is typed so."""
        sighting, typed = self.sighting, self.sighting.typed
        chance = 0.6 - 0.5 * min(max(self.said["measure"].values(), default=0), 1)
        chance *= 1 + 8 * self.said["manner"].get("SUPPOSED", 0) + 5 * sighting.is_rough + 200 * sighting.is_label
        return chance * chance_of_digits(typed)


def chance_of_digits(typed: Typed) -> float:
    """That any number on a slide is this one."""
    size = abs(typed.value)
    if typed.is_whole and size <= 12:
        return 0.05
    if typed.is_whole and 1800 < size < 2100 and "," not in typed.format:
        return 0.004
    if size in _CONVENTIONS and len(typed.digits.rstrip("0")) >= len(typed.digits) - 1:
        return 0.04
    is_round = typed.format.endswith((".0f", ".0%")) and typed.digits.endswith(("0", "5"))
    digits = len(typed.digits.rstrip("0")) + 0.5 if is_round else len(typed.digits)
    return (3 if is_round else 1) * (0.4 if typed.is_percent else 1) / (30 * 10 ** (max(digits, 1) - 1))


def chance_of_format(typed: Typed, key: Key) -> float:
    if typed.is_percent:
        return 0.5 if key.measure in vocabulary.SHARES or key.owner == "numbers" else 0.06 * (abs(key.value) < 1)
    if isinstance(key.value, int):
        return 1 if typed.is_whole else 0.002
    return 0.08 if typed.is_whole and abs(key.value) < 100 and key.value % 1 else 1


def chance_of_slip(typed: Typed, key: Key) -> float:
    """That the key's value is typed so: with a wrong digit or sign, or as it was before the data was revised."""
    true, given = (str(round(abs(value) / typed.unit)) for value in (key.value, typed.value))
    wrong = [at for at, (a, b) in enumerate(zip(true, given, strict=False)) if a != b]
    swapped = len(wrong) == 2 and wrong[1] - wrong[0] == 1 and sorted(true) == sorted(given)
    signed_alike = (key.value < 0) == (typed.value < 0) or typed.subtracted_at is not None
    mistyped = len(true) == len(given) and (len(wrong) + (not signed_alike) == 1 or swapped)
    steps = max(0.05 * float(true), 1.5)  # how far a revision moves it, in units of the last digit
    stale = signed_alike / (math.pi * steps * (1 + ((float(true) - float(given)) / steps) ** 2))
    return _SLIPS * (0.5 * mistyped / (9 * len(true)) + 0.4 * stale)

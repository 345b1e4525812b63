"""Weighs each typed number's explanations: a key that prints so, a key that was mistyped, or no result at all.

Which model a number is about is mostly told by its neighbours, so all are weighed again, a few times over.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from regmill.review.adoption.catalogue import Catalogue, Key
from regmill.review.adoption.context import Sighting
from regmill.review.adoption.evidence import Evidence, chance_of_format, chance_of_slip

Status = Literal["sure", "possible", "differs", "unknown"]
# How it is typed: as it prints, after a minus, without its sign, as a bound on it, or wrongly.
Reading = Literal["plain", "subtracted", "unsigned", "bound", "slip"]
Shares = dict[str, float]  # by owner

_SURE, _DIFFERS, _POSSIBLE = 0.92, 0.6, 0.15
_ROUNDS = 4
_HALF = 0.500000001  # a value that lies on a half may be rounded either way
_MOST_CANDIDATES = 400
_SAME_COUNT = {"rows": "n", "df_resid": "df"}
_PULL = {"column": 5.0, "row": 5.0, "sentence": 3.0, "passage": 1.5, "slide": 1.5, "slide before": 0.15, "deck": 0.05}


class Candidate(NamedTuple):
    chance: float
    key: Key
    reading: Reading


class Match(NamedTuple):
    sighting: Sighting
    status: Status
    candidates: list[Candidate]  # the likeliest first


def match(sightings: list[Sighting], catalogue: Catalogue) -> list[Match]:
    numbers = [_Number(one, catalogue) for one in sightings]
    sections = Counter(owner.partition(".")[0] for owner in catalogue.owners)
    few = [owner for owner in catalogue.owners if sections[owner.partition(".")[0]] < 5]  # likely without any pointer
    for _ in range(_ROUNDS):
        totals: dict[object, Shares] = defaultdict(lambda: defaultdict(float))
        for number in numbers:
            for scope in number.scopes.values():
                for owner, share in number.owners.items():
                    totals[scope][owner] += share
        for number in numbers:
            number.weigh(totals, sections, few)
    first = [number.verdict(set()) for number in numbers]
    printed = {(one.sighting.passage.slide, one.candidates[0].key.name) for one in first if one.status == "sure"}
    return [
        number.verdict(printed) if one.status == "differs" else one for number, one in zip(numbers, first, strict=True)
    ]


class _Number:
    def __init__(self, sighting: Sighting, catalogue: Catalogue) -> None:
        self.sighting, self.typed, self.catalogue = sighting, sighting.typed, catalogue
        self.evidence = Evidence(sighting, catalogue)
        self.fitting = sorted(self._fitting(), reverse=True)[:_MOST_CANDIDATES]
        self.owners: Shares = {}
        self.weighed: list[Candidate] = []
        self.named: Candidate | None = None  # the key that the context names, whatever its value
        self._named_of: dict[str, list[tuple[float, Candidate]]] = {}
        passage, cell = sighting.passage, sighting.passage.cell
        self.scopes: dict[str, object] = {"slide": passage.slide, "deck": "deck"}
        if cell:
            self.scopes |= {"column": (cell.table, "column", cell.column), "row": (cell.table, "row", cell.row)}
        else:
            self.scopes |= {"passage": (passage.start,), "sentence": (passage.start, sighting.sentence)}

    def _fitting(self) -> Iterator[Candidate]:
        typed = self.typed
        if typed.is_bound or (self.sighting.is_label and typed.is_whole):
            return
        readings: list[tuple[Reading, float, float]] = [("plain", typed.value, 1)]
        if typed.value > 0:
            subtracted = typed.subtracted_at is not None
            readings.append(("subtracted", -typed.value, 1) if subtracted else ("unsigned", -typed.value, 0.2))
        for reading, value, chance in readings:
            keys = self.catalogue.between(value - _HALF * typed.unit, value + _HALF * typed.unit)
            # Thousands of keys print as 0 or 1, and only a word can single one out.
            crowded = len(keys) > _MOST_CANDIDATES
            for key in keys:
                if not crowded or self.evidence.measures.get(key.measure, 0) > 0.1 or key.measure in ("n", "rows"):
                    yield Candidate(chance * chance_of_format(typed, key) * self.evidence.of(key), key, reading)

    def weigh(self, totals: dict[object, Shares], sections: Counter[str], few: list[str]) -> None:
        pulls = self._pulls(totals)
        whole = dict.fromkeys(sections, 0.05)  # some weight is always left for an owner that nothing points to
        for owner, pull in pulls.items():
            whole[owner.partition(".")[0]] += pull

        def prior(owner: str) -> float:
            section = owner.partition(".")[0]
            return (pulls.get(owner, 0) + 0.05 / sections[section]) / whole[section]

        priors = {owner: prior(owner) for owner in {*pulls, *(one.key.owner for one in self.fitting)}}
        found = [Candidate(chance * priors[key.owner], key, reading) for chance, key, reading in self.fitting]
        likely = {owner: prior(owner) for owner in (*pulls, *few) if prior(owner) > 0.1}
        named = [
            Candidate(chance * likely[owner], one.key, one.reading)
            for owner in likely
            for chance, one in self._named(owner)
        ]
        self.named = max(named, default=None)
        found += [one._replace(chance=one.chance * likely[owner]) for owner in likely for _, one in self._named(owner)]
        total = sum(one.chance for one in found) + self.evidence.of_no_result
        self.weighed = [
            Candidate(chance / total, key, reading) for chance, key, reading in found if chance > total / 999
        ]
        owners: Shares = defaultdict(float)
        for one in self.weighed:
            owners[one.key.owner] += one.chance
        self.owners = {owner: share for owner, share in owners.items() if share > 0.02}

    def _pulls(self, totals: dict[object, Shares]) -> Shares:
        """Towards each owner: from its name, and from the other numbers of each scope, the more as those agree."""
        pulls: Shares = defaultdict(float, {owner: 2 * x**2 for owner, x in self.sighting.said["owner"].items()})
        for kind, scope in (self.scopes | {"slide before": self.sighting.passage.slide - 1}).items():
            own = self.owners if kind in self.scopes else {}
            others = {owner: share - own.get(owner, 0) for owner, share in totals.get(scope, {}).items()}
            whole = sum(others.values()) + 0.5
            for owner, share in others.items():
                if (part := share / whole) > 0.03:
                    pulls[owner] += _PULL[kind] * part ** (1 if kind == "deck" else 1.5)
        return pulls

    def _named(self, owner: str) -> list[tuple[float, Candidate]]:
        """The owner's keys that the words point to but that print otherwise: the chance of each, and of the slip."""
        if owner not in self._named_of:
            typed, found = self.typed, list[tuple[float, Candidate]]()
            for measure, chance in self.evidence.measures.items():
                for key in self.catalogue.by_measure.get((owner, measure), ()) if chance > 0.15 else ():
                    if (named := self.evidence.of(key) * chance_of_format(typed, key)) < 0.02:
                        continue
                    if not self._could_be_wrong(key):
                        continue
                    if typed.is_bound:
                        found += [(named, Candidate(named, key, "bound"))] if 0 <= key.value < typed.value else []
                    elif min(abs(key.value - typed.value), abs(key.value + abs(typed.value))) > _HALF * typed.unit:
                        found.append((named, Candidate(named * chance_of_slip(typed, key), key, "slip")))
            self._named_of[owner] = found
        return self._named_of[owner]

    def _could_be_wrong(self, key: Key) -> bool:
        """Every test has degrees of freedom, and every variable a mean, so those need more than their name."""
        if key.owner.startswith("models.") or not key.subjects:
            return not key.measure.startswith("df")
        return self.evidence.subject(key.subjects[-1][0]) > 0.2

    def verdict(self, printed: set[tuple[int, str]]) -> Match:
        """A key that is `printed` rightly on a slide is seldom mistyped there too."""
        # Keys that are the same number, as n is of most models, are one explanation.
        alike: dict[tuple[str, Reading], list[Candidate]] = defaultdict(list)
        for one in sorted(self.weighed, key=lambda one: (-one.chance, len(one.key.name))):
            kind = _SAME_COUNT.get(one.key.measure, one.key.measure) if one.key.value % 1 == 0 else ""
            alike[f"{one.key.value:.11g} {kind}", one.reading].append(one)
        ranked = sorted(
            (own[0]._replace(chance=sum(one.chance for one in own)) for own in alike.values()), reverse=True
        )
        fitting = [one for one in ranked if one.reading != "slip"]
        if fitting and fitting[0].chance >= _SURE and fitting[0].reading in ("plain", "subtracted"):
            return Match(self.sighting, "sure", fitting[:1])
        wrong = self._wrong(ranked, sum(one.chance for one in fitting))
        if wrong and (wrong.chance > _SURE or (self.sighting.passage.slide, wrong.key.name) not in printed):
            return Match(self.sighting, "differs", [wrong])
        # A single digit fits something in any project.
        if len(self.typed.digits) < 2 and not self.typed.is_bound:
            fitting = [one for one in fitting if self.evidence.measures.get(one.key.measure, 0) > 0.3]
        if sum(one.chance for one in fitting) >= _POSSIBLE:
            return Match(self.sighting, "possible", [one for one in fitting[:3] if one.chance > fitting[0].chance / 20])
        return Match(self.sighting, "unknown", [])

    def _wrong(self, ranked: list[Candidate], chance_of_fit: float) -> Candidate | None:
        sighting, typed = self.sighting, self.typed
        supposed = sighting.said["manner"].get("SUPPOSED", 0)
        is_loose = typed.is_bound or sighting.is_rough or sighting.is_label or supposed > 0.7
        if is_loose or len(typed.digits.rstrip("0")) < 2:
            return None
        if ranked and ranked[0].reading == "slip" and ranked[0].chance >= _DIFFERS:
            return ranked[0]
        # Far from its value, it takes words that leave no doubt.
        named = self.named
        if named and named.chance > 0.5 and chance_of_fit < _POSSIBLE and supposed < 0.2 and not typed.is_whole:
            return named._replace(chance=_DIFFERS) if 0.2 < named.key.value / typed.value < 5 else None
        return None

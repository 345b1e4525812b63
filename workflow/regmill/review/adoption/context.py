"""What the words, the table and the punctuation around a typed number say of it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby

from regmill.present.reading.passages import Passage
from regmill.review.adoption.typed import Typed, typed_numbers
from regmill.review.adoption.words import Lexicon, Mention, Topic

Strengths = dict[str, float]
_REACH = 400  # characters, on each side
_SENTENCE_END = re.compile(r"(?<!\b[a-zA-Z])(?<!\b[sS]td)(?<!\b[aA]dj)(?<!\bvs)(?<!\bal)[.!?](?=\s+[^\sa-z\d(])")
_MARKUP = re.compile(r"\\(?:text\w*|math\w*|emph|left|right|[,;! ])|</?su[pb]>|\^|[{}$*~\s€£]|&nbsp;")
_RANGE = re.compile(r"to|and|à|et|[,;–-]|--")
_LIST = re.compile(r"(?:,|,?and|,?et|to|à|vs\.?|versus|against|/|→|\\to|->)?")
_CLAUSE_END = re.compile(r"[,;:()\[\]=]|\b(?:and|but|while|with|et)\b")
_FADING: dict[Topic, float] = {"measure": 0.25, "analysis": 0.8, "subject": 0.8, "owner": 0.8, "manner": 0.9}
_FROM_EARLIER: dict[Topic, float] = {"measure": 0.03, "analysis": 0.3, "subject": 0.2, "owner": 0.3}  # on the slide


@dataclass
class Sighting:
    """A typed number where it stands."""

    typed: Typed
    passage: Passage
    sentence: int
    said: dict[Topic, Strengths] = field(default_factory=lambda: defaultdict(dict))
    is_label: bool = False  # as in chapter 6
    is_rough: bool = False  # as in about 60

    def note(self, topic: Topic, meanings: Strengths, strength: float) -> None:
        known = self.said[topic]
        for name, sureness in meanings.items():
            known[name] = max(known.get(name, 0), sureness * strength)


def sightings(passages: list[Passage], lexicon: Lexicon, mark: str) -> Iterator[Sighting]:
    mentions_in = cache(lambda text: list(lexicon.mentions(text)))
    for _, group in groupby(passages, lambda passage: passage.slide):
        earlier: dict[Topic, Strengths] = {topic: {} for topic in _FROM_EARLIER}
        for passage in group:
            mentions = mentions_in(passage.text)
            for one in _in_passage(passage, mentions, mark):
                for topic, strength in _FROM_EARLIER.items():
                    one.note(topic, earlier[topic], strength)
                _note_all(one, mentions_in(passage.title), measure=0.1, analysis=0.5, subject=0.3, owner=0.5)
                if passage.cell:
                    _note_cell(one, mentions_in(passage.cell.label), mentions_in(passage.cell.heading))
                yield one
            for mention in mentions if not passage.cell else ():
                earlier.get(mention.topic, {}).update(mention.meanings)


def _note_all(one: Sighting, mentions: Iterable[Mention], **strengths: float) -> None:
    for mention in mentions:
        one.note(mention.topic, mention.meanings, strengths.get(mention.topic, 0))


def _note_cell(one: Sighting, label: list[Mention], heading: list[Mention]) -> None:
    assert one.passage.cell
    text, is_first = one.passage.text, not re.search(r"\d", one.passage.text[: one.typed.start])
    in_brackets = bool(re.search(r"[(\[][^)\]]*\Z", text[: one.typed.start]))
    measure = 0.1 if in_brackets or not is_first else 1
    _note_all(one, [*label, *heading], measure=measure, analysis=1, subject=1.2, owner=1.5, manner=1)
    if one.said["measure"].keys() & {"low", "high"} and max(one.said["measure"].values()) > 0.5:
        return
    if bound := re.search(r"\b(?:(2[.,]5|0[.,]025)|97[.,]5|0[.,]975)\b", one.passage.cell.heading):
        one.note("measure", {"low" if bound[1] else "high": 1}, 1)
    elif in_brackets or one.passage.cell.beneath:
        one.note("measure", {"se": 0.7, "statistic": 0.15, "p": 0.1, "sd": 0.1}, 1)
    elif max(one.said["measure"].values(), default=0) < 0.5 and any(m.topic == "subject" for m in [*label, *heading]):
        one.note("measure", {"estimate": 0.6}, 1)
    one.is_label |= not one.passage.cell.heading and one.passage.cell.row == 0 and one.typed.is_whole


def _in_passage(passage: Passage, mentions: list[Mention], mark: str) -> list[Sighting]:
    text, ends = passage.text, [found.end() for found in _SENTENCE_END.finditer(passage.text)]
    found = [Sighting(one, passage, bisect_right(ends, one.start)) for one in typed_numbers(text, mark)]
    starts, places = [mention.start for mention in mentions], [one.typed.start for one in found]
    # The level of an interval, and a label's number, stand between a word and what it speaks of.
    counted = [one.typed.start for one in found if one.typed.text.rstrip("\\% ") not in ("90", "95", "99")]
    for one in found:
        start, end = one.typed.start, one.typed.end
        near = mentions[bisect_left(starts, start - _REACH) : bisect_right(starts, end + _REACH)]
        passed: dict[Topic, int] = defaultdict(int)
        for mention in reversed([mention for mention in near if mention.end <= start]):
            strength = _FADING[mention.topic] ** (bisect_left(counted, start) - bisect_left(counted, mention.end))
            strength *= 0.6 ** passed[mention.topic] if mention.topic != "manner" else 1
            passed[mention.topic] += max(mention.meanings.values()) > 0.5
            if bisect_right(ends, mention.start) != one.sentence:
                strength *= {"measure": 0.1, "manner": 0.3}.get(mention.topic, 0.5)
            one.note(mention.topic, mention.meanings, strength)
            if mention.topic == "manner" and not text[mention.end : start].strip(" .~=$(\n"):
                one.is_label |= "NUMBERED" in mention.meanings
                one.is_rough |= "ROUGHLY" in mention.meanings
        for mention in near:
            if mention.start >= end and bisect_right(ends, mention.start) == one.sentence:
                _note_following(one, mention, bisect_left(places, mention.start) - bisect_left(places, end))
    for before, one in zip([None, *found], found, strict=False):
        _note_punctuation(one, before if before and before.sentence == one.sentence else None)
    return found


def _note_following(one: Sighting, mention: Mention, numbers_between: int) -> None:
    gap = one.passage.text[one.typed.end : mention.start]
    in_clause = not numbers_between and not _CLAUSE_END.search(gap)
    adjoins = in_clause and len(gap.split()) < 3
    if mention.topic == "measure":
        # In "R² 0.6 AIC 250" it belongs to the next number.
        leads = re.match(r"[\s$}*]*(?:[=:<]|(?:of |is )?[-−]?\d)", one.passage.text[mention.end :])
        strength = 0.02 if leads or not in_clause else 0.8 if not gap.strip() else 0.5
    elif mention.topic == "manner":
        one.is_label |= "UNITS" in mention.meanings and not gap.strip(" -") and one.typed.is_whole
        strength = 0.5 if in_clause else 0.1
    else:
        strength = 1.2 if adjoins else 0.7 if in_clause else 0.35 * 0.7**numbers_between
    one.note(mention.topic, mention.meanings, strength)
    if mention.topic == "subject" and _MARKUP.sub("", gap) in ("", "×", "·", "\\times", "\\cdot", "log(", "\\log("):
        one.note("measure", {"estimate": 0.7}, not one.typed.is_whole)


def _note_punctuation(one: Sighting, before: Sighting | None) -> None:
    text, typed = one.passage.text, one.typed
    left, right = text[max(typed.start - 40, 0) : typed.start], text[typed.end : typed.end + 40]
    if typed.is_whole and re.match(r"[*}]* (?:[\w-]+ ){0,2}[^\W\d]+(?:s|men|people|children)\b", right):
        one.note("measure", {"n": 0.4, "rows": 0.15}, 1)
    if _MARKUP.sub("", left).endswith("=") and re.match(r"[-+−–]\d", _MARKUP.sub("", right)):
        one.note("measure", {"estimate": 1}, 1)
        one.note("subject", {"intercept": 1.5}, 1)
    if before is None:
        return
    gap = _MARKUP.sub("", text[before.typed.end : typed.start])
    opening = text[max(before.typed.start - 40, 0) : before.typed.start]
    in_brackets = _MARKUP.sub("", opening).endswith(("[", "(")) and _MARKUP.sub("", right).startswith(("]", ")"))
    is_interval = before.said["manner"].get("INTERVAL", 0) > 0.5 or in_brackets or re.search(r"between\W*\Z", opening)
    if gap in ("(", "%(") and _MARKUP.sub("", right).startswith(")"):
        one.note("measure", {"se": 0.8, "statistic": 0.15, "sd": 0.1, "p": 0.1}, 1)
    elif _RANGE.fullmatch(gap) and is_interval and before.typed.value < typed.value:
        for end, measures in ((before, ("low", "min")), (one, ("high", "max"))):
            end.said["measure"] = {name: 0.2 * strength for name, strength in end.said["measure"].items()}
            end.note("measure", dict(zip(measures, (1, 0.1), strict=True)), 1)
    elif _LIST.fullmatch(gap):
        one.note("measure", before.said["measure"], 0.9)
        if gap in ("to", "à"):
            before.note("measure", {"min": 0.2, "low": 0.1}, 1)
            one.note("measure", {"max": 0.2, "high": 0.1}, 1)
    else:
        return
    one.note("subject", before.said["subject"], 0.7)
    if gap != "(":
        before.note("subject", one.said["subject"], 0.5)

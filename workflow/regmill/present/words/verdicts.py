"""The four questions of a regression course, answered from a model's findings, and what to do about them."""

from collections.abc import Iterator
from typing import NamedTuple

from regmill.present.words.wording import Wording, catalogue
from regmill.records.findings import Appraisal, Case, Course, Finding, Grade, Question, Remedy, Topic, question_of

_NEED_TIME = {Remedy.ADD_LAGS, Remedy.DIFFERENCE}

_TOPICS = list(Topic)


class Verdict(NamedTuple):
    question: Question
    status: str
    sentences: list[str]


def verdicts_of(appraisal: Appraisal, say: Wording) -> list[Verdict]:
    verdicts = []
    for question in Question:
        own = [one for one in appraisal.findings if question_of(one.topic) == question]
        faults = [one.topic for one in own if one.grade == Grade.FOUND]
        # Faults come first, in the order in which they were found, each with its notes.
        own.sort(key=lambda one: (faults.index(one.topic) if one.topic in faults else len(faults), _rank(one)))
        assessed = any(map(_settles, own))
        status = "concern" if faults else "no concern found" if assessed else "not assessed"
        verdicts.append(Verdict(question, status, [sentence_of(one, say) for one in own]))
    return verdicts


def _rank(one: Finding) -> int:
    return 0 if one.grade == Grade.FOUND else 1 + _TOPICS.index(one.topic)


def _settles(one: Finding) -> bool:
    """Whether it answers its question. The file's order does not, and the measure of a fit with no bend does."""
    if one.grade != Grade.NOTED:
        return one.case != Case.FILE_ORDER
    return one.topic in (Topic.IDLE_TERMS, Topic.INFLUENTIAL_ROW) or (one.topic == Topic.FIT and "size" in one.values)


def sentence_of(one: Finding, say: Wording) -> str:
    key = f"{one.grade}_{one.case}"
    return say.sentence(one.topic, key if key in catalogue()[one.topic] else one.grade, **one.values)


def course_sentences(course: Course, say: Wording, undeclared_time: str | None, has_points: bool) -> Iterator[str]:
    """`undeclared_time` orders the model's rows, while its dataset names no time."""
    yield from (say.sentence("remedy", one.remedy, **one.values) for one in course.steps)
    if undeclared_time and any(one.remedy in _NEED_TIME for one in course.steps):
        yield say.sentence("course", "needs_time", column=undeclared_time)
    if has_points and course.new_inputs:
        yield say.sentence("course", "needs_points", names=course.new_inputs)
    if course.left:
        yield say.sentence("course", "left", topics=course.left)
    if "formula" in dict(course.settings):
        yield say.sentence("course", "after_looking")

"""What the appraisal of a model finds and advises, as codes with values."""

from enum import StrEnum, auto
from functools import cache

from msgspec import Struct

Value = int | float | str | list[str] | None


class Question(StrEnum):
    ADEQUATE = auto()
    VALID = auto()
    ROBUST = auto()
    PARSIMONIOUS = auto()


class Topic(StrEnum):
    """What a finding is about. Where it is found, this is the alarm's code. They stand question by question."""

    EXACT_FIT = auto()
    CURVATURE = auto()
    TREND = auto()
    SEASON = auto()
    PERIOD_EFFECTS = auto()
    GROUP_EFFECT = auto()
    UNIT_ROOT = auto()
    PILE_AT_ZERO = auto()
    FIT = auto()

    AUTOCORRELATION = auto()
    DEPENDENCE_WITHIN_UNITS = auto()
    VARYING_SLOPE = auto()
    OVERDISPERSION = auto()
    HETEROSKEDASTICITY = auto()
    VOLATILITY_CLUSTERING = auto()
    NON_NORMALITY = auto()
    FEW_CLUSTERS = auto()
    WEAK_INSTRUMENTS = auto()
    INVALID_INSTRUMENTS = auto()
    ENDOGENEITY = auto()
    SHORT_DYNAMIC_PANEL = auto()
    VARIANCE_ON_BOUNDARY = auto()
    PERSISTENT_VARIANCE = auto()

    INFLUENTIAL_ROW = auto()
    INFLUENTIAL_GROUP = auto()
    EXACTLY_FITTED_ROW = auto()
    SCREENS = auto()

    COLLINEARITY = auto()
    LITTLE_WITHIN_VARIATION = auto()
    FEW_ROWS = auto()
    FEW_EVENTS = auto()
    IDLE_TERMS = auto()


class Grade(StrEnum):
    FOUND = auto()  # the only one that raises an alarm
    COVERED = auto()  # there, and the model's errors allow for it
    SLIGHT = auto()  # beyond chance, and below the size that raises an alarm
    DOUBTFUL = auto()  # p is below 0.05, and above the level that raises an alarm
    ABSENT = auto()
    NOTED = auto()  # a fact, with no test behind it


class Case(StrEnum):
    """Which of a topic's situations holds, where they read differently."""

    PLAIN = auto()
    ALONG_FIT = auto()
    INTERACTION = auto()
    MOVES_SLOPE = auto()
    FILE_ORDER = auto()
    SORTED = auto()
    WITHIN_UNITS = auto()
    LAGGED_OUTCOME = auto()
    SHORT_LAGS = auto()
    BINARY = auto()
    BIASES = auto()
    SMALL_SAMPLE = auto()
    UNTESTED = auto()
    EXPLAINED = auto()  # by an earlier finding
    SET_ASIDE = auto()
    SAMPLED = auto()
    TEXTBOOK_TEST = auto()
    UNEVEN = auto()
    JOINT = auto()
    UNDER = auto()
    UNCENTRED = auto()
    DEVIANCE = auto()
    INSTRUMENTED = auto()
    CHANCE = auto()
    PENALISED = auto()
    EMPTY = auto()
    IF_CLUSTERED = auto()


class Remedy(StrEnum):
    LOG_OUTCOME = auto()
    ROOT_OUTCOME = auto()
    INVERT_OUTCOME = auto()
    MODEL_COUNTS = auto()
    LOG_PREDICTOR = auto()
    ADD_POWER = auto()
    ADD_SPLINE = auto()
    ADD_INTERACTION = auto()
    ADD_TREND = auto()
    ADD_SEASON = auto()
    ADD_EFFECTS = auto()
    ADD_GROUP_MEAN = auto()
    ADD_LAGS = auto()
    DIFFERENCE = auto()
    VARY_SLOPE = auto()
    SIMPLIFY_RANDOM = auto()
    CLUSTER = auto()
    CLUSTER_FEW = auto()
    NEWEY_WEST = auto()
    ROBUST_ERRORS = auto()
    NEGATIVE_BINOMIAL = auto()
    GARCH = auto()
    MORE_ARCH_LAGS = auto()


class Finding(Struct, frozen=True):
    topic: Topic
    grade: Grade
    case: Case = Case.PLAIN
    values: dict[str, Value] = {}


class Step(Struct, frozen=True):
    remedy: Remedy
    values: dict[str, Value] = {}


class Course(Struct, frozen=True):
    """One course of action, which has been tried on the model's rows."""

    steps: list[Step] = []
    settings: list[tuple[str, str]] = []  # keys of the model, each with its value in YAML
    left: list[Topic] = []  # the faults of the residuals that it does not mend
    new_inputs: list[str] = []  # columns that a prediction would need


class Appraisal(Struct, frozen=True):
    findings: list[Finding] = []
    course: Course = Course()

    @property
    def alarms(self) -> list[Topic]:
        found = {one.topic for one in self.findings if one.grade == Grade.FOUND}
        return [topic for topic in Topic if topic in found]


@cache
def question_of(topic: Topic) -> Question:
    firsts = [Topic.EXACT_FIT, Topic.AUTOCORRELATION, Topic.INFLUENTIAL_ROW, Topic.COLLINEARITY]
    order = list(Topic)
    return list(Question)[sum(order.index(first) <= order.index(topic) for first in firsts) - 1]


def finding(topic: Topic, grade: Grade, case: Case = Case.PLAIN, /, **values: Value) -> Finding:
    return Finding(topic, grade, case, values)


def step(remedy: Remedy, /, **values: Value) -> Step:
    return Step(remedy, values)

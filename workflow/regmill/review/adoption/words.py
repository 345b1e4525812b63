"""Finds what a text mentions: measures, analyses, columns and models."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

Topic = Literal["measure", "analysis", "subject", "owner", "manner"]

_R_SQUARED = (
    r"(?<![^\W\d])R[\s$}*_\u0304]{0,4}"
    r"(?:\^\{?2|²|<sup>2|\\textsuperscript\{2|\#super\[2|2\b(?![.,]\d)|-?\s?(?:squared?|sq|carré|deux)\b)"
)
_TOKEN = re.compile(
    rf"(?P<r2>(?i:{_R_SQUARED}))|(?P<squared>²|\^\{{?2|\*\*2|<sup>2)|(?P<times>×|(?<=\w):(?=[^\W\d]))"
    r"|(?P<markup>\\(?:text\w*|math\w*|emph|hat|widehat|item|alert|left|right|operatorname|quad)\b|&\w+;|</?su[pb]>)"
    r"|(?P<measurement>\d+(?:[.,]\d+)+)|[^\W\d_²]+|\d+"
)
_STEM = 4  # educ stands for education, and the other way round


class Token(NamedTuple):
    start: int
    end: int
    word: str


class Mention(NamedTuple):
    start: int
    end: int
    topic: Topic
    meanings: dict[str, float]  # how surely it means each


def tokens(text: str) -> list[Token]:
    found = (one for one in _TOKEN.finditer(text) if one.lastgroup != "markup")
    return [Token(*one.span(), _folded(one.lastgroup or one[0])) for one in found]


@cache
def words_of(name: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokens(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)))


@cache
def _folded(word: str) -> str:
    plain = "".join(sign for sign in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(sign))
    return plain[:-1] if len(plain) > 3 and plain.endswith("s") else plain


class Lexicon:
    def __init__(self) -> None:
        self._phrases: dict[tuple[Topic, tuple[str, ...]], dict[str, float]] = {}
        self._lengths: dict[str, dict[Topic, set[int]]] = {}  # of the phrases that start with a word
        self._stems: dict[str, dict[str, dict[str, float]]] = {}

    def add(self, topic: Topic, phrases: str, meaning: str, strength: float = 1) -> None:
        for words in filter(None, map(words_of, phrases.split(","))):
            meanings = self._phrases.setdefault((topic, words), {})
            meanings[meaning] = max(strength, meanings.get(meaning, 0))
            self._lengths.setdefault(words[0], {}).setdefault(topic, set()).add(len(words))
            if topic == "subject" and len(words) == 1 and len(words[0]) >= _STEM and words[0].isalpha():
                self._stems.setdefault(words[0][:_STEM], {})[words[0]] = meanings

    def mentions(self, text: str) -> Iterator[Mention]:
        """Of each topic the longest phrase counts, so that a residual standard error is no standard error."""
        found, taken = tokens(text), dict[Topic, int]()
        words = tuple(token.word for token in found)
        for index, token in enumerate(found):
            for topic, lengths in self._lengths.get(token.word, {}).items():
                for length in sorted(lengths, reverse=True) if taken.get(topic, 0) <= index else ():
                    phrase = words[index : index + length]
                    if meanings := self._phrases.get((topic, phrase)):
                        taken[topic] = index + len(phrase)
                        yield Mention(token.start, found[taken[topic] - 1].end, topic, meanings)
                        break
            if taken.get("subject", 0) <= index:
                for known, meanings in self._stems.get(token.word[:_STEM], {}).items():
                    if known.startswith(token.word) or token.word.startswith(known):
                        yield Mention(*token[:2], "subject", {name: 0.8 * x for name, x in meanings.items()})

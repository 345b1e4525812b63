"""A text that a column is compared with has to be one of its levels: geo != 'uk' would otherwise drop nothing."""

import difflib
import unicodedata
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from regmill.config.columnwise import Evaluator, kind_of
from regmill.config.expression import Node
from regmill.config.names import tidy
from regmill.config.time_steps import periods_in
from regmill.privacy import private
from regmill.problems import Problem, listing

_MOST_COMPARED = 5000


def refuse_unknown_levels(tree: Node, frame: pd.DataFrame, known: Mapping[str, Collection[str]]) -> None:
    """`known` has levels that the rows may lack. A list may name absent levels too, unless one looks mistyped."""
    for node in tree.walk():
        if node.kind != "operator" or node.value not in ("==", "!=", "in", "not in"):
            continue
        subject, other = node.args[::-1] if node.args[0].kind == "text" else node.args
        texts = [tidy(one.value) for one in (other.args if other.kind == "list" else [other]) if one.kind == "text"]
        if not texts or not (subject.kind == "name" or subject.calls("lower", "upper")):
            continue
        values = Evaluator(frame).values(subject)
        if kind_of(values) != "text" or periods_in(values):
            continue
        levels = {*values.dropna().unique(), *known.get(subject.written, ())}
        for text in (absent := [text for text in texts if text not in levels]):
            near = nearest(text, sorted(levels - set(texts)))
            if near or len(absent) == len(texts):
                hint = f"Did you mean '{private(near)}'?" if near else f"It has {private(listing(sorted(levels), 12))}."
                raise Problem(f"{subject} is never '{text}'. {hint} Correct the comparison, or remove it.")


def nearest(text: str, choices: Iterable[str]) -> str | None:
    """The choice that differs only in case, accents or signs, or else by a slip of the keyboard."""
    folded = {fold(choice): choice for choice in choices}
    if fold(text) in folded:
        return folded[fold(text)]
    close = difflib.get_close_matches(fold(text), list(folded)[:_MOST_COMPARED], n=1, cutoff=0.85)
    return folded[close[0]] if close else None


def near_pairs(texts: list[str], choices: list[str]) -> list[tuple[str, str]]:
    """Each text with its nearest choice, which may also be a longer or shorter form: Korea and Korea, Rep."""
    folded, pairs = {fold(choice): choice for choice in choices}, []
    for position, text in enumerate(texts):
        near = folded.get(own := fold(text))
        if near is None and position < 100 and len(choices) <= 1000:
            longer = (
                choice
                for key, choice in folded.items()
                if min(len(key), len(own)) > 3 and (key.startswith(own) or own.startswith(key))
            )
            near = nearest(text, choices) or next(longer, None)
        pairs += [(text, near)] if near else []
    return pairs


def fold(text: str) -> str:
    return (
        "".join(sign for sign in unicodedata.normalize("NFKD", text).casefold() if sign.isalnum()).lstrip("0") or text
    )

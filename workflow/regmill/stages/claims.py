"""The config's claims, against today's numbers."""

from collections.abc import Iterator
from typing import NamedTuple

from regmill.config.expression import parse_expression
from regmill.config.scalar import evaluate_scalar
from regmill.config.schema.numbers import Claim
from regmill.present.claims import judge_printed
from regmill.privacy import private
from regmill.problems import Problem
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import NotReady
from regmill.stages.since_accept.private_keys import PrivateKeys


class Judged(NamedTuple):
    name: str
    failure: str | None
    is_built: bool  # what it speaks of


def judge_claims(numbers: Numbers) -> Iterator[Judged]:
    keys = PrivateKeys(numbers)
    for index, claim in enumerate(numbers.config.claims):
        is_built = True
        try:
            failure = _printed(claim, numbers, keys) if claim.key else _holds(str(claim.holds), numbers, keys)
        except NotReady:
            failure, is_built = "it cannot be checked, as what it speaks of failed to build.", False
        except Problem as problem:
            failure = problem.message
        # Without the index, which counts the claims of every included file.
        place = numbers.view.project.place(("claims", index)).removesuffix(f".{index}")
        place += f" ({claim.where})" if claim.where else ""
        about = claim.key or ", ".join(parse_expression(str(claim.holds)).names())
        yield Judged(f"claim {index + 1}, of {about}", failure and f"{place}: {failure}", is_built)


def _printed(claim: Claim, numbers: Numbers, keys: PrivateKeys) -> str | None:
    key = str(claim.key)
    true = judge_printed(str(claim.printed), numbers.value(key), numbers.config.decimal)
    mark = private if keys.holds(key) else str
    return None if true is None else f"{key} is printed as {mark(claim.printed)}, but is {mark(true)}."


def _holds(condition: str, numbers: Numbers, keys: PrivateKeys) -> str | None:
    tree = parse_expression(condition)
    result = evaluate_scalar(tree, numbers.value)
    if not isinstance(result, bool):
        raise Problem(f"{condition} is a value, not a statement. Compare it with something.")
    if result:
        return None
    mark = private if any(map(keys.holds, tree.names())) else str
    sides = [side for side in tree.args if side.names() and side.kind in ("operator", "call")]
    values = {mark(side): evaluate_scalar(side, numbers.value) for side in sides}
    values |= {key: numbers.value(key) for key in tree.names()}
    lines = [f"  {text} is {mark(f'{x:.6g}' if isinstance(x, float) else repr(x))}" for text, x in values.items()]
    return "\n".join([f"it is false that {mark(condition)}.", *lines])

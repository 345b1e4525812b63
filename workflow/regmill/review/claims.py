"""The config's claims, against today's numbers."""

from collections.abc import Iterator

from regmill.config.expression import parse_expression
from regmill.config.scalar import evaluate_scalar
from regmill.config.schema.numbers import Claim
from regmill.present.claims import judge_printed
from regmill.problems import Problem
from regmill.review.finding import Finding
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import NotReady


def check_claims(numbers: Numbers) -> Iterator[Finding]:
    for index, claim in enumerate(numbers.config.claims):
        try:
            failure = _printed(claim, numbers) if claim.key else _holds(str(claim.holds), numbers)
        except NotReady:
            failure = "it cannot be checked, as what it speaks of failed to build."
        except Problem as problem:
            failure = problem.message
        place = numbers.view.project.place(("claims", index)) + (f" ({claim.where})" if claim.where else "")
        yield Finding("claims", claim.holds or f"{claim.key} is {claim.printed}", failure and f"{place}: {failure}")


def _printed(claim: Claim, numbers: Numbers) -> str | None:
    true = judge_printed(str(claim.printed), numbers.value(str(claim.key)), numbers.config.decimal)
    return None if true is None else f"{claim.key} is printed as {claim.printed}, but is {true}."


def _holds(condition: str, numbers: Numbers) -> str | None:
    tree = parse_expression(condition)
    result = evaluate_scalar(tree, numbers.value)
    if not isinstance(result, bool):
        raise Problem(f"{condition} is a value, not a statement. Compare it with something.")
    if result:
        return None
    sides = [side for side in tree.args if side.names() and side.kind in ("operator", "call")]
    values = {str(side): evaluate_scalar(side, numbers.value) for side in sides}
    values |= {key: numbers.value(key) for key in tree.names()}
    lines = [
        f"  {text} is {value:.6g}" if isinstance(value, float) else f"  {text} is {value!r}"
        for text, value in values.items()
    ]
    return "\n".join([f"it is false that {condition}.", *lines])

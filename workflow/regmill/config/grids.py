"""for_each: one entry of the config for each combination of some values."""

import itertools
import math
import re
from typing import Any

from regmill import limits
from regmill.config.names import slug
from regmill.files import Json
from regmill.problems import Problem, suggest

Values = dict[str, str | int | float]
VARIABLE = re.compile(r"\$\{(\w+)\}")
_RANGE = re.compile(r"(-?[0-9]{1,9}) *\.\. *(-?[0-9]{1,9})")


def combinations(grid: Any, room: int) -> list[Values]:
    """`room` is how many more entries the section may have."""
    axes = {name: _axis(values) for name, values in grid.items()} if isinstance(grid, dict) else None
    if axes is None or not all(axes.values()):
        raise Problem(
            "write it as {year: [2020, 2021]} or {student: 1..100}, with at least one plain value in each list."
        )
    if math.prod(map(len, axes.values())) > room:
        raise Problem(
            f"this takes the config past {limits.MODELS:,} entries of one kind. Shrink the grid or split the config."
        )
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _axis(values: Any) -> Any:
    if isinstance(values, str) and (ends := _RANGE.fullmatch(values)):
        return range(int(ends[1]), int(ends[2]) + 1)
    is_plain = isinstance(values, list) and all(isinstance(value, str | int | float) for value in values)
    return [str(value) if isinstance(value, bool) else value for value in values] if is_plain else []


def member_name(name: str, values: Values) -> str:
    return "_".join([name, *(slug(str(value)) for value in values.values())])


def refuse_unused(entry: Any, values: Values) -> None:
    if unused := set(values) - set(VARIABLE.findall(repr(entry))):
        raise Problem(f"${{{min(unused)}}} appears nowhere in the entry, so the grid would repeat itself.")


def fill(entry: Any, values: Values) -> Any:
    """A value that is nothing but a variable keeps its type, so that a seed or a bound stays a number."""

    def look_up(found: re.Match[str]) -> Any:
        if found[1] not in values:
            raise Problem(f"{found[0]} is not in for_each. {suggest(found[1], values)}")
        return values[found[1]]

    if isinstance(entry, dict):
        return {str(fill(key, values)): fill(item, values) for key, item in entry.items()}
    if isinstance(entry, list):
        return [fill(item, values) for item in entry]
    if not isinstance(entry, str):
        return entry
    return (
        look_up(whole) if (whole := VARIABLE.fullmatch(entry)) else VARIABLE.sub(lambda one: str(look_up(one)), entry)
    )


def allow_for_each(schema: Json) -> None:
    """The loader expands grids before it validates, so the JSON Schema is told of them here, for editors."""
    axis = {"anyOf": [{"type": "array", "minItems": 1}, {"type": "string", "pattern": f"^{_RANGE.pattern}$"}]}
    grid = {"for_each": {"type": "object", "additionalProperties": axis}}
    for section in schema["properties"].values():
        entry = section.get("additionalProperties") or section.get("items") or section
        if isinstance(entry, dict) and "$ref" in entry and (entry is not section or "Defaults" in entry["$ref"]):
            schema["$defs"][entry["$ref"].rpartition("/")[2]]["properties"] |= grid
    template = {"type": "object", "properties": {"path": {"type": "string"}} | grid, "additionalProperties": False}
    schema["properties"]["documents"]["items"] = {"anyOf": [{"type": "string"}, template]}
    for definition in schema["$defs"].values():
        if seed := definition.get("properties", {}).get("seed"):
            definition["properties"]["seed"] = {"anyOf": [seed, {"type": "string", "pattern": VARIABLE.pattern}]}

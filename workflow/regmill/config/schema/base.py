"""What the sections of the config are written with."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator

from regmill.config.expression import parse_expression
from regmill.config.names import tidy
from regmill.problems import Problem

NAME = re.compile(r"\w[\w-]{0,119}")
NAME_RULE = "Names become folders and keys, so use up to 120 letters, digits, _ and -."


def checked(check: Callable[[Any], Any]) -> AfterValidator:
    def validate(value: Any) -> Any:
        try:
            return check(value)
        except Problem as problem:
            raise ValueError(problem.message) from None

    return AfterValidator(validate)


def or_say(message: str) -> WrapValidator:
    """One message for a key that has several forms, in place of one complaint per form."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"{value!r} does not fit here. {message}") from None

    return WrapValidator(validate)


listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Name = Annotated[str, AfterValidator(tidy), Field(min_length=1)]
Names = Annotated[list[Name], listed, Field(json_schema_extra={"type": ["array", "string"]})]
Expression = Annotated[str, checked(lambda text: str(parse_expression(text)))]
Share = Annotated[float, Field(gt=0, lt=1)]
Folds = Annotated[int, Field(ge=2, le=1000)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
FigureFormats = Annotated[list[Literal["png", "svg", "pdf"]], listed, Field(min_length=1)]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    def require_one(self, *keys: str) -> Self:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(keys)}.")
        return self

"""The keys under numbers and claims."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from regmill.config.number_format import check_format
from regmill.config.schema.base import Entry, Expression, checked


def _quoted(value: Any) -> Any:
    if not isinstance(value, str):
        raise ValueError(f'put quotes around it, as in "{value}": without them YAML drops trailing zeros.')
    return value


class Number(Entry):
    key: str | None = None
    value: Expression | None = None
    format: Annotated[str, checked(check_format)] | None = None

    @model_validator(mode="after")
    def one_source(self) -> Self:
        return self.require_one("key", "value")


class Claim(Entry):
    key: str | None = None
    printed: Annotated[str, BeforeValidator(_quoted)] | None = None
    holds: Expression | None = None
    where: str | None = None

    @model_validator(mode="after")
    def one_kind(self) -> Self:
        if (self.key is None) != (self.printed is None):
            raise ValueError("key and printed go together.")
        return self.require_one("key", "holds")

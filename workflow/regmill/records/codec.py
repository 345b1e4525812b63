"""Specs and records as JSON. NaN and the infinities become None, so a field that can hold one allows None."""

from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # a part of the config
        return value.model_dump(by_alias=True, warnings=False)
    return value.tolist()  # numpy's


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)
_SORTING_ENCODER = msgspec.json.Encoder(enc_hook=_plain, order="deterministic")


def encode(value: object, sort_keys: bool = False) -> bytes:
    return (_SORTING_ENCODER if sort_keys else _ENCODER).encode(value)


def decode(content: bytes | msgspec.Raw, kind: type[T]) -> T:
    return msgspec.json.decode(content, type=kind, dec_hook=lambda kind, value: kind.model_validate(value))


def as_options(value: object) -> dict[str, Any]:
    """The fields that are set."""
    return {name: field for name, field in as_plain(value).items() if field}


def as_plain(value: object) -> Any:
    """Dicts and lists, as JSON would give them back."""
    return msgspec.json.decode(encode(value))

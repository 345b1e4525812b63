"""What a stage hands back."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Product:
    """`record` is for later stages. Files are published, but for those whose name starts with an underscore.

    The engine reads three keys of a record: `failure` and `warnings`, each a list of [message, *config keys], and
    `published_as`, which gives a file another name in the results.
    """

    record: Json
    files: dict[str, Any] = field(default_factory=dict)

"""What a stage hands back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from regmill.files import Json


@dataclass(frozen=True)
class Product:
    """`record` is for later stages. Files are published, but for those whose name starts with an underscore.

    A file is its bytes or, where a copy in memory would be large, a function that writes it to a path.

    The engine reads three keys of a record: `failure` and `warnings`, each a list of [message, *config keys], and
    `published_as`, which gives a file another name in the results.
    """

    record: Json
    files: Mapping[str, bytes | Callable[[str], None]] = field(default_factory=dict)

"""What one model after another would work out from the same columns. The key is their content, so none goes stale."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import xxhash
from pandas.api.extensions import ExtensionArray

Made = TypeVar("Made")


def digest(values: np.ndarray) -> bytes:
    return values.dtype.str.encode() + xxhash.xxh3_128_digest(np.ascontiguousarray(values).data)


def digest_of_text(texts: ExtensionArray) -> Hashable:
    return tuple(
        (chunk.offset, len(chunk), *(xxhash.xxh3_128_digest(part or b"") for part in chunk.buffers()))
        for chunk in pa.table({"texts": texts})[0].chunks
    )


class Shelf(Generic[Made]):
    """Holds a few things. One that is made of a sample does not push out one that is made of all the rows."""

    def __init__(self, places: int) -> None:
        self.places = places
        self._held: dict[Hashable, tuple[int, Made]] = {}

    def get(self, key: Hashable, rows: int, make: Callable[[], Made]) -> Made:
        held = self._held.pop(key, None)
        if held is None:
            alike = [other for other, (size, _) in self._held.items() if size < 2 * rows]
            for other in alike[: max(len(alike) + 1 - self.places, 0)]:  # first, to free its memory
                del self._held[other]
            held = (rows, make())
        self._held[key] = held
        return held[1]

"""Questions about a column of numerals, answered from its bytes in a tenth of the time that a pattern takes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

_LONGEST_EXACT = 15  # digits


def _chunks(texts: pa.ChunkedArray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The bytes of some cells, and where each filled one starts and ends in them."""
    for chunk in texts.cast(pa.string()).chunks:
        if chunk.null_count < len(chunk):
            filled = chunk.drop_null()
            _, offsets, content = filled.buffers()
            edges = np.frombuffer(offsets, np.int32)[filled.offset : filled.offset + len(filled) + 1]
            yield np.frombuffer(content, np.uint8)[edges[0] : edges[-1]], edges[:-1] - edges[0], edges[1:] - edges[0]


def are_plain_integers(texts: pa.ChunkedArray) -> bool:
    """With no point, exponent or leading zero, and no more digits than a number keeps."""
    return not any(
        ((content == ord(".")) | (content | 0x20 == ord("e"))).any()
        or (ends - starts).max() > _LONGEST_EXACT
        or ((content.take(starts) == ord("0")) & (ends - starts > 1)).any()
        for content, starts, ends in _chunks(texts)
    )


def have_equal_decimals(texts: pa.ChunkedArray) -> bool:
    back = None  # from a cell's end to its point
    for content, starts, ends in _chunks(texts):
        back = back or ends[0] - content[: ends[0]].tobytes().rfind(b".")
        if (ends - starts).min() < back or (content.take(ends - back) != ord(".")).any():
            return False
    return True

"""A few entries of a product, without the rest of it."""

import numpy as np
from scipy import sparse

_CELLS = 400_000


def product_where_filled(left: sparse.csr_array, square: np.ndarray) -> sparse.csr_array:
    """`left @ square`, only where `left` has entries. It costs each row its entries squared."""
    counts, values = np.diff(left.indptr), np.empty(left.nnz)
    order = np.argsort(counts, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(counts[order])) + 1):  # rows of one length make a batch
        count = int(counts[alike[0]])
        step = max(_CELLS // max(count * count, 1), 1)
        for start in range(0, len(alike), step):
            places = left.indptr[alike[start : start + step]] + np.arange(count)[:, None]
            columns = left.indices[places].astype(np.intp)
            met = square.take((columns * len(square))[:, None] + columns, mode="clip")
            values[places] = np.einsum("ir,ijr->jr", left.data[places], met)
    return sparse.csr_array((values, left.indices, left.indptr), left.shape)

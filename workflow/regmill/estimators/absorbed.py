"""Fixed effects that are swept out of each column, so that their dummies never exist.

The set with most levels is swept out exactly, by its means. What is left for the other sets is a small sparse system,
which scipy solves by conjugate gradients.
"""

import operator
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from scipy import sparse

from regmill.estimators.groups import Partition, is_nested, partition_of, recode
from regmill.estimators.shared_work import Shelf, digest
from regmill.estimators.sparse_product import product_where_filled
from regmill.problems import Problem

_LEVERAGE_LEVELS, _LEVERAGE_WORK = 3000, 3e9  # of the smaller sets; and those levels times the rows
_MOST_STEPS = 20_000
_DROPPED_ROWS = 300  # more than these leave by sweeping the others again
_REMEMBERED_CELLS = 4_000_000
_SHORT = 40  # levels of the smaller sets that one of the largest meets, up to which their system is quick to write out
_INVERTED_WORK = 5000  # the cube of their levels, for each row, up to which inverting that system pays
_DENSE = 0.15  # the share of all pairs of levels that have rows, from which a full matrix multiplies faster


class _Reduced(NamedTuple):
    """What is left for the smaller sets once the largest is swept out."""

    shares: Any  # of each level of the largest set, in each of the other levels
    system: Any  # with its rows and columns scaled
    scale: np.ndarray


class Effects:
    """The values of all the sets' levels lie in one array, the largest set first."""

    def __init__(self, sets: Sequence[Partition], weights: np.ndarray | None) -> None:
        self.sets, self.weights = sets, weights
        self.codes, self.sizes = [one.codes for one in sets], [one.count for one in sets]
        self.order = sorted(range(len(sets)), key=lambda index: -self.sizes[index])
        self.largest, *self.others = (sets[index] for index in self.order)
        self.first, self.totals = self.largest.codes, self.largest.totals(weights)
        self.parameters = sum(self.sizes) - len(sets) + 1
        self._rest = sum(self.sizes) - self.largest.count  # the levels of the smaller sets
        self._ends = np.cumsum([self.sizes[index] for index in self.order])[:-1]
        self._known: dict[bytes, np.ndarray] = {}

    def weighted(self, weights: np.ndarray | None) -> "Effects":
        return Effects(self.sets, weights)

    def take(self, rows: np.ndarray) -> "Effects":
        sets = [Partition(recode(own[rows])) for own in self.codes]
        return Effects(sets, None if self.weights is None else self.weights[rows])

    def parameters_beside(self, clusters: Sequence[np.ndarray]) -> int:
        """Effects that are nested in a cluster cost its correction nothing."""
        apart = (not any(is_nested(own, cluster) for cluster in clusters) for own in self.codes)
        return 1 + sum(size - 1 for size, counts in zip(self.sizes, apart, strict=True) if counts)

    def explained(self, column: np.ndarray) -> np.ndarray:
        return self.at(self.levels(column))

    def levels(self, column: np.ndarray) -> np.ndarray:
        """The effects that fit a column best. Many models share a column, so these are remembered."""
        if not self.others:
            return self.solve(column)
        if (known := self._known.get(key := digest(column))) is None:
            if len(self._known) * self.parameters > _REMEMBERED_CELLS:
                self._known.clear()
            known = self._known[key] = self.solve(column, often=True)
        return known

    def at(self, levels: np.ndarray, codes: Sequence[np.ndarray] | None = None) -> np.ndarray:
        """Each row's sum of effects."""
        parts = (
            self.sets[index].spread(values) if codes is None else values.take(codes[index], mode="clip")
            for index, values in zip(self.order, np.split(levels, self._ends), strict=True)
        )
        return reduce(operator.iadd, parts)

    def solve(self, column: np.ndarray, roughly: bool = False, often: bool = False) -> np.ndarray:
        """`often` is for weights that many columns will be solved on."""
        centre = column.mean()
        centred = column - centre
        weighted = centred if self.weights is None else centred * self.weights
        sums = self.largest.sums(weighted)
        if not self.others:
            return sums / self.totals + centre
        from scipy.sparse.linalg import cg

        own_sums = np.concatenate([own.sums(weighted) for own in self.others])
        tolerance = {"rtol": 1e-3 if roughly else 0.0, "atol": 1e-12 * np.sqrt(weighted @ centred)}
        for is_direct, steps in self._attempts(often):
            shares, system, scale = self._written_out if is_direct else self._as_operator
            target = own_sums - sums @ shares
            start = self._inverse @ target / scale if is_direct else None
            rest, unfinished = cg(system, scale * target, start, maxiter=steps, **tolerance)
            if not unfinished:
                rest = scale * rest
                return np.concatenate([sums / self.totals + centre - shares @ rest, rest])
        raise Problem("the absorbed effects did not converge: few rows link their levels. Absorb fewer sets.")

    @cached_property
    def _stacked(self) -> list[np.ndarray]:
        """The smaller sets' codes, numbered on from one set to the next."""
        starts = zip(self.others, self._ends - self._ends[0], strict=True)
        return [own.codes + start if start else own.codes for own, start in starts]

    def _pairs(self) -> tuple[sparse.coo_array, sparse.sparray, np.ndarray]:
        """How the largest set's levels are shared among the rest, and the weight in each pair of the rest."""
        size = self._rest
        weights = np.ones(len(self.first)) if self.weights is None else self.weights

        def pairs(sets: list[tuple[np.ndarray, np.ndarray]], values: np.ndarray, height: int) -> sparse.coo_array:
            places = tuple(np.concatenate(side, dtype=np.int32) for side in zip(*sets, strict=True))
            return sparse.coo_array((np.tile(values, len(sets)), places), (height, size))

        shares = pairs(
            [(self.first, own) for own in self._stacked], weights / self.largest.spread(self.totals), len(self.totals)
        )
        diagonal = np.concatenate([own.totals(self.weights) for own in self.others])
        within = sparse.diags_array(diagonal)
        if mixed := [(one, other) for one in self._stacked for other in self._stacked if one is not other]:
            within = within + pairs(mixed, weights, size).tocsr()
        return shares, within, diagonal**-0.5

    @cached_property
    def _as_operator(self) -> _Reduced:
        from scipy.sparse.linalg import LinearOperator

        (shares, within, scale), totals = self._pairs(), self.totals
        back = shares.T

        def times(values: np.ndarray) -> np.ndarray:
            return scale * (within @ (scale * values) - back @ (shares @ (scale * values) * totals))

        return _Reduced(shares, LinearOperator(within.shape, times, dtype=float), scale)

    @cached_property
    def _written_out(self) -> _Reduced:
        shares, within, scale = self._pairs()
        shares = shares.toarray() if shares.nnz > _DENSE * np.prod(shares.shape, dtype=float) else shares.tocsr()
        system = within - shares.T @ (sparse.diags_array(self.totals) @ shares)
        return _Reduced(
            shares, (system.toarray() if sparse.issparse(system) else system) * np.outer(scale, scale), scale
        )

    def _attempts(self, often: bool) -> list[tuple[bool, int]]:
        """Whether each starts from the inverse, and how many steps it may take."""
        if not self.has_leverage:
            return [(False, _MOST_STEPS)]
        rows, cube = len(self.first), self._rest**3
        met = min(len(self.others) * rows / len(self.totals), self._rest)
        if often and cube <= _INVERTED_WORK * rows and met <= _SHORT:
            return [(True, _MOST_STEPS)]
        # Where few rows link the levels, iterating is given up once it has cost about as much as the inverse.
        return [(False, int(20 + met + cube / (40 * rows + 500_000))), (True, _MOST_STEPS)]

    @property
    def has_leverage(self) -> bool:
        """Its cost grows with the rows times the levels of all sets but the largest."""
        return self._rest <= _LEVERAGE_LEVELS and self._rest * len(self.first) <= _LEVERAGE_WORK

    @cached_property
    def leverage(self) -> np.ndarray:
        """The effects' share in each row's leverage."""
        share = self.largest.spread(1 / self.totals)
        if self.others:
            shares, inverse = self._written_out.shares, self._inverse
            for one in self._stacked:
                for other in self._stacked:
                    share += inverse[one, other]
            pulled = product_where_filled(shares, inverse) if sparse.issparse(shares) else shares @ inverse
            reach = reduce(operator.iadd, (pulled[self.first, own] for own in self._stacked))
            sums = self.largest.sums(reach if self.weights is None else reach * self.weights)
            share += self.largest.spread(sums / self.totals) - 2 * reach
        return share if self.weights is None else share * self.weights

    def is_quick_to_drop(self, count: int) -> bool:
        return count <= _DROPPED_ROWS and self.has_leverage

    def lost_products(self, columns: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """What the cross products of swept and weighted columns lose when some rows leave, and the effects adjust."""
        if not self.is_quick_to_drop(len(rows)):
            whole, kept = np.column_stack(columns), np.delete(np.arange(len(self.first)), rows)
            rest, left = self.take(kept), whole.T.take(kept, axis=1)
            roots = np.ones(len(kept)) if rest.weights is None else np.sqrt(rest.weights)
            for column in left:
                column -= rest.at(rest.solve(column / roots)) * roots
            return whole.T @ whole - left @ left.T
        first, roots = self.first[rows], np.ones(len(rows)) if self.weights is None else np.sqrt(self.weights[rows])
        hat = (first[:, None] == first) / self.totals[first]
        if self.others:
            shares, inverse = self._written_out.shares, self._inverse
            dummies = -(shares[first].toarray() if sparse.issparse(shares) else shares[first])
            for own in self._stacked:
                dummies[np.arange(len(rows)), own[rows]] += 1
            hat += dummies @ inverse @ dummies.T
        spare, axes = np.linalg.eigh(np.eye(len(rows)) - hat * np.outer(roots, roots))
        turned = np.column_stack([column[rows] for column in columns]).T @ axes[:, spare > 1e-9]
        return turned / spare[spare > 1e-9] @ turned.T

    @cached_property
    def _inverse(self) -> np.ndarray:
        _, system, scale = self._written_out
        # Levels that only repeat others are left out, which changes no leverage.
        factor, order, rank, _ = scipy.linalg.lapack.dpstrf(system, tol=1e-10)
        inverse = np.zeros_like(system)
        if rank and factor[0, 0] > 1e-5:
            kept = order[:rank] - 1
            inverse[np.ix_(kept, kept)] = scipy.linalg.cho_solve((factor[:rank, :rank], False), np.eye(rank))
        return inverse * np.outer(scale, scale)


_shelf = Shelf[Effects](1)


def shared_effects(codes: Sequence[np.ndarray], weights: np.ndarray | None) -> Effects:
    """The same object for one model after another on the same groups."""
    key = (*map(digest, codes), None if weights is None else digest(weights))
    return _shelf.get(key, len(codes[0]), lambda: Effects(list(map(partition_of, codes)), weights))

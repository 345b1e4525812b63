"""The fit of any subset of a design's terms, without going back to the formula or, for least squares, to the rows."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.linalg

from regmill.estimators.basis import standardise
from regmill.estimators.fit import Fit, Optimum

Subset = frozenset[int]
_DEPENDENT = 1e-9
_BATCH = 1 << 13


class Candidates:
    """`loss` is the residual sum of squares or −2 loglik; it is infinite for a subset that cannot be fitted."""

    def __init__(self, fit: Fit, rows: np.ndarray | None = None) -> None:
        """`fit` is of the widest model, and need not be solved. `rows` picks a resample, with repeats."""
        self.fit, self.rows = fit, fit.rows if rows is None else fit.rows.take(rows)
        self.matrix, self.term_columns = (
            fit.design.matrix if rows is None else fit.design.matrix[rows],
            fit.design.term_columns,
        )
        if fit.rows.effects:  # a constant column stands for them, so that every subset has a first column
            self.matrix = np.column_stack([np.ones(fit.n), fit.rows.within(self.matrix)])
            lost = np.append(False, np.ptp(self.matrix[:, 1:], axis=0) <= 1e-7 * np.ptp(fit.design.matrix, axis=0))
            self.matrix[:, lost] = 0
            self.term_columns = [[column + 1 for column in columns] for columns in self.term_columns]
        self.n = len(self.matrix)
        self.distinct_rows = self.n if rows is None else np.count_nonzero(np.bincount(rows))
        self.distinct_rows -= max(fit.absorbed - 1, 0)

    def columns(self, terms: Iterable[int]) -> list[int]:
        return [0, *(column for term in sorted(terms) for column in self.term_columns[term])]

    def size(self, terms: Subset) -> int:
        return (self.fit.absorbed or 1) + sum(len(self.term_columns[term]) for term in terms)

    def loss(self, terms: Subset) -> float:
        raise NotImplementedError

    def neighbours(self, terms: Subset, moves: list[int]) -> list[float]:
        """The loss after each term in turn has entered or left."""
        return [self.loss(terms ^ {move}) for move in moves]

    def every_subset(self, forced: Subset, free: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of subsets, as bit masks over the free terms, and their losses."""
        subsets = [forced]
        for term in free:
            subsets += [subset | {term} for subset in subsets]
        yield (
            np.array([sum(1 << free.index(t) for t in s - forced) for s in subsets]),
            np.array(list(map(self.loss, subsets))),
        )

    def minus_two_loglik(self, loss: float) -> float:
        return loss

    def _factorise(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        if columns.shape[1] >= self.distinct_rows:
            return None
        q, r = np.linalg.qr(columns)
        return (q, r) if np.abs(np.diag(r)).min() > _DEPENDENT else None


class LikelihoodCandidates(Candidates):
    def __init__(self, fit: Fit, rows: np.ndarray | None) -> None:
        super().__init__(fit, rows)
        self.scaled = standardise(self.matrix, None, True)[0]
        self.known: dict[Subset, float] = {}
        self.latest: Optimum | None = None  # from which the next optimum is near

    def loss(self, terms: Subset) -> float:
        if terms not in self.known:
            self.known[terms] = np.inf
            if factors := self._factorise(self.scaled[:, self.columns(terms)]):
                optimum = self.fit.maximise(
                    self.rows, factors[0][:, 1:] if self.rows.effects else factors[0], self.latest
                )
                if not optimum.doubtful and np.isfinite(optimum.loglik):
                    self.known[terms], self.latest = -2 * optimum.loglik, optimum
        return self.known[terms]


class LinearCandidates(Candidates):
    """One QR of the widest design with its outcome; every subset is then a problem with k + 1 rows."""

    def __init__(self, fit: Fit, rows: np.ndarray | None) -> None:
        super().__init__(fit, rows)
        outcome, weights = self.rows.within(self.rows.outcome), self.rows.weights
        columns, _, lengths = standardise(np.column_stack([self.matrix, outcome]), weights, True)
        factor = scipy.linalg.qr(columns, mode="raw", overwrite_a=True, check_finite=False)[1]
        self.x, self.y = factor[:, :-1], factor[:, -1] * lengths[-1]
        self.floor = max(1e-24 * float(self.y @ self.y), 1e-300)
        self.log_weights = 0.0 if weights is None else float(np.log(weights).sum())

    def minus_two_loglik(self, loss: float) -> float:
        return self.n * (np.log(2 * np.pi * loss / self.n) + 1) - self.log_weights

    def loss(self, terms: Subset) -> float:
        factors = self._factorise(self.x[:, self.columns(terms)])
        if factors is None:
            return np.inf
        left = self.y - factors[0] @ (self.y @ factors[0])
        return max(float(left @ left), self.floor)

    def neighbours(self, terms: Subset, moves: list[int]) -> list[float]:
        columns = self.columns(terms)
        q, r = np.linalg.qr(self.x[:, columns])
        effects = self.y @ q
        residuals, others = self.y - q @ effects, self.x - q @ (q.T @ self.x)
        inverse = scipy.linalg.solve_triangular(r, np.eye(len(r)), check_finite=False)
        losses = []
        for move in moves:
            own = self.term_columns[move]
            if move in terms:
                lost = effects @ _directions(inverse[[columns.index(column) for column in own]].T)[0]
                losses.append(float(residuals @ residuals + lost @ lost))
                continue
            directions, shortest = _directions(others[:, own])
            left = residuals - directions @ (residuals @ directions)
            fits = shortest > _DEPENDENT and len(columns) + len(own) < self.distinct_rows
            losses.append(float(left @ left) if fits else np.inf)
        return [max(loss, self.floor) for loss in losses]

    def every_subset(self, forced: Subset, free: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        q = np.linalg.qr(self.x[:, self.columns(forced)])[0]
        rest = np.column_stack([self.x[:, self.columns(free)[1:]], self.y])
        rest -= q @ (q.T @ rest)
        widths = [len(self.term_columns[term]) for term in free]
        yield from self._branch((rest.T @ rest)[:, :, None], np.zeros(1, np.int64), widths, 0)

    def _branch(
        self, grams: np.ndarray, masks: np.ndarray, widths: list[int], at: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Doubles a batch of cross-product matrices: without the next term, and with it swept out."""
        if at == len(widths):
            yield masks, np.where(np.isnan(grams[0, 0]), np.inf, grams[0, 0].clip(self.floor))
            return
        swept = grams
        for _ in range(widths[at]):
            pivot = np.where(swept[0, 0] > 1e-13, swept[0, 0], np.nan)
            swept = swept[1:, 1:] - swept[1:, :1] * (swept[:1, 1:] / pivot)
        halves = [(grams[widths[at] :, widths[at] :], masks), (swept, masks | 1 << at)]
        if len(masks) < _BATCH and grams.size < 1 << 22:
            halves = [(np.concatenate([halves[0][0], swept], axis=2), np.append(masks, halves[1][1]))]
        for half, half_masks in halves:
            yield from self._branch(half, half_masks, widths, at + 1)


def _directions(columns: np.ndarray) -> tuple[np.ndarray, float]:
    """An orthonormal basis, and the least that a column adds to those before it."""
    if columns.shape[1] == 1:
        length = float(np.linalg.norm(columns))
        return columns / max(length, 1e-300), length
    q, r = np.linalg.qr(columns)
    return q, float(np.abs(np.diag(r)).min())

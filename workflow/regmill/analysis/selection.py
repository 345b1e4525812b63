"""Forward, backward, stepwise and best-subset search, and how stable its choice is."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from regmill import limits
from regmill.analysis.candidates import Candidates, LikelihoodCandidates, LinearCandidates, Subset
from regmill.config.estimators import Offer
from regmill.config.formula import term_name
from regmill.estimators.basis import orthonormalise
from regmill.estimators.design import Design
from regmill.estimators.fit import Fit
from regmill.problems import Problem
from regmill.records.models import Search as Rules


class Unidentified(Problem):
    """The rows cannot support the model that the search starts from."""


@dataclass(frozen=True)
class Step:
    action: str  # start, add, drop, or best (of its size)
    term: int | None
    terms: Subset
    k: int
    value: float | None  # the criterion, or the p-value of the move


@dataclass(frozen=True)
class Stability:
    resamples: int
    unidentified: int  # resamples that cannot identify the widest model
    chosen: Counter[Subset]  # over the resamples that could be searched
    usual_size: float  # the median number of terms that their searches chose
    held_to: int | None = None  # the most terms that `chosen` lets a resample keep


class Search:
    def __init__(self, fit: Fit, rules: Rules, rows: np.ndarray | None = None) -> None:
        design = fit.design
        self.design, self.rules, self.is_linear = design, rules, fit.offers(Offer.SUM_OF_SQUARES)
        self.candidates: Candidates = (LinearCandidates if self.is_linear else LikelihoodCandidates)(fit, rows)
        self.other_parameters = fit.other_parameters - (fit.kind.has_scale and not rules.count_sigma)
        factors = [frozenset(term) for term in design.formula.terms]
        self.widest = frozenset(range(len(factors)))
        self.below = [frozenset(i for i, other in enumerate(factors) if other < own) for own in factors]
        kept = {i for i, term in enumerate(design.formula.terms) if term_name(term) in rules.keep}
        self.kept = frozenset(kept.union(*(self.below[term] for term in kept)))

    def run(self) -> tuple[Subset, list[Step]]:
        start = self.widest if self.rules.method == "backward" else self.kept
        if np.isinf(loss := self.candidates.loss(start)):
            raise Unidentified("the rows cannot identify the model that the search starts from. Use fewer terms.")
        return self.best_subset() if self.rules.method == "best_subset" else self.walk(start, loss)

    def walk(self, terms: Subset, loss: float) -> tuple[Subset, list[Step]]:
        by_p = self.rules.criterion == "p"
        size = self.candidates.size
        path = [Step("start", None, terms, size(terms), None if by_p else self.shown(loss, size(terms)))]
        while moves := self.moves(terms):
            losses = dict(zip(moves, self.candidates.neighbours(terms, moves), strict=True))
            move, value = (self.move_by_p if by_p else self.move_by_score)(terms, loss, losses)
            if move is None or any(step.terms == terms ^ {move} for step in path):
                break
            terms, loss = terms ^ {move}, losses[move]
            path.append(Step("add" if move in terms else "drop", move, terms, size(terms), value))
        return terms, path

    def moves(self, terms: Subset) -> list[int]:
        needed = self.kept.union(*(self.below[term] for term in terms))
        drops = sorted(terms - needed) if self.rules.method != "forward" else []
        adds = [term for term in sorted(self.widest - terms) if self.below[term] <= terms]
        return drops + (adds if self.rules.method != "backward" else [])

    def move_by_score(self, terms: Subset, loss: float, losses: dict[int, float]) -> tuple[int | None, float | None]:
        size = self.candidates.size
        scores = {move: self.score(after, size(terms ^ {move})) for move, after in losses.items() if after < np.inf}
        best = min(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] >= self.score(loss, size(terms)) - 1e-7:
            return None, None
        return best, self.shown(losses[best], size(terms ^ {best}))

    def move_by_p(self, terms: Subset, loss: float, losses: dict[int, float]) -> tuple[int | None, float | None]:
        tests = {}
        for move, after in losses.items():
            if after < np.inf:
                df, wide = len(self.design.term_columns[move]), min(loss, after)
                spare = self.candidates.n - self.candidates.size(terms | {move})
                gain = abs(loss - after) / (wide / spare if self.is_linear else 1)
                p = special.fdtrc(df, spare, gain / df) if self.is_linear else special.chdtrc(df, gain)
                tests[move] = (float(p), -gain)  # the gain ranks p-values that underflow to zero
        weakest = max((move for move in tests if move in terms), key=tests.__getitem__, default=None)
        if weakest is not None and tests[weakest][0] > (self.rules.p_remove or 1):
            return weakest, tests[weakest][0]
        strongest = min((move for move in tests if move not in terms), key=tests.__getitem__, default=None)
        if strongest is not None and tests[strongest][0] < (self.rules.p_enter or 0):
            return strongest, tests[strongest][0]
        return None, None

    def best_subset(self) -> tuple[Subset, list[Step]]:
        free = sorted(self.widest - self.kept)
        most = limits.BEST_SUBSET_TERMS if self.is_linear else limits.BEST_SUBSET_BINARY_TERMS
        if len(free) > most:
            raise Problem(f"best_subset takes up to {most} candidates, not {len(free)}. Use stepwise, or keep some.")
        widths = np.array([len(self.design.term_columns[term]) for term in free], int)
        needs = {bit: sum(1 << free.index(low) for low in self.below[t] - self.kept) for bit, t in enumerate(free)}
        least, winners = np.full(widths.sum() + 1, np.inf), np.zeros(widths.sum() + 1, np.int64)
        for masks, losses in self.candidates.every_subset(self.kept, free):
            sizes = np.bitwise_count(masks).astype(int)
            for bit in np.flatnonzero(widths > 1).tolist():
                sizes += (masks >> bit & 1) * (widths[bit] - 1)
            for bit, needed in needs.items():
                if needed:
                    losses[(masks >> bit & 1 == 1) & (masks & needed != needed)] = np.inf
            np.minimum.at(least, sizes, losses)
            leading = (losses == least[sizes]) & (losses < np.inf)
            winners[sizes[leading]] = masks[leading]
        subsets = [self.kept | {t for bit, t in enumerate(free) if mask >> bit & 1} for mask in winners[least < np.inf]]
        fits = [(terms, self.candidates.loss(terms), self.candidates.size(terms)) for terms in subsets]
        fits = [fit for fit in fits if fit[1] < np.inf]
        path = [Step("best", None, terms, k, self.shown(loss, k)) for terms, loss, k in fits]
        return min(fits, key=lambda fit: self.score(*fit[1:]))[0], path

    def held_to(self, most: int, terms: Subset, path: list[Step]) -> Subset:
        """What the search had before it passed so many terms or, going backward, would have come down to."""
        if len(terms) <= most:
            return terms
        if self.rules.method == "best_subset":
            smaller = [step for step in path if len(step.terms) <= most]
            return min(smaller, key=lambda step: self.score(self.candidates.loss(step.terms), step.k)).terms
        if self.rules.method != "backward":
            return next(step.terms for step, later in pairwise(path) if len(later.terms) > most)
        while len(terms) > most and (drops := self.moves(terms)):
            terms = terms - {drops[int(np.argmin(self.candidates.neighbours(terms, drops)))]}
        return terms

    def score(self, loss: float, k: int) -> float:
        """Lower is better."""
        n, criterion = self.candidates.n, self.rules.criterion
        if criterion == "adj_r2":
            return n * np.log(loss / (n - k))
        parameters = k + self.other_parameters
        return self.candidates.minus_two_loglik(loss) + parameters * (2 if criterion == "aic" else np.log(n))

    def shown(self, loss: float, k: int) -> float:
        if self.rules.criterion != "adj_r2":
            return float(self.score(loss, k))
        n = self.candidates.n
        return 1 - loss / (n - k) / (self.candidates.rows.variation / (n - 1))


def select_terms(fit: Fit, rules: Rules) -> tuple[Subset, list[Step]]:
    """`fit` is of the widest model, and is never solved."""
    _require_margins(fit.design)
    fit.check()
    search = Search(fit, rules)
    if not search.is_linear and np.isinf(search.candidates.loss(search.widest)) and fit.n > fit.k:
        fit.refuse_separation()  # the search would pass over the very term that predicts best
    try:
        chosen, path = search.run()
    except Unidentified:
        if rules.method == "backward":
            orthonormalise(
                fit.design, fit.weights, fit.rows.effects
            )  # names the collinear columns, if that is the cause
        raise
    if not chosen and fit.absorbed:
        raise Problem(
            "the search chose no term beside the absorbed effects, which leaves nothing to report. Keep one.", "keep"
        )
    return chosen, path


def _require_margins(design: Design) -> None:
    """A term keeps its columns whichever others are in. That is wrong if they leave out what another term spans."""
    terms = {frozenset(factor.written for factor in term) for term in design.formula.terms}
    for coefficient in design.coefficients:
        for part in (part for part in coefficient.parts if part.reference is not None):
            if (margin := [p.factor for p in coefficient.parts if p is not part]) and frozenset(margin) not in terms:
                name = ":".join(p.factor for p in coefficient.parts)
                raise Problem(f"a search over {name} needs {':'.join(margin)} among its terms. Add it.", "formula")


def measure_stability(fit: Fit, rules: Rules, size: int, resamples: int, seed: int) -> Stability:
    """Repeats the search, which chose `size` terms, on bootstrap resamples of the rows.

    A resample repeats rows, so with many candidates its search fits them over and over and takes far more terms.
    That would inflate every share. Each is then held to the size of the search, as in stability selection.
    """
    most = max(size, len(Search(fit, rules).kept) + 1)
    free, unidentified = _resampled(fit, rules, resamples, seed)
    usual = float(np.median([len(terms) for terms in free.elements()] or [0]))
    if usual <= size + max(2, size / 2):
        return Stability(resamples, unidentified, free, usual)
    return Stability(resamples, unidentified, _resampled(fit, rules, resamples, seed, most)[0], usual, most)


def _resampled(
    fit: Fit, rules: Rules, resamples: int, seed: int, most: int | None = None
) -> tuple[Counter[Subset], int]:
    random, n = np.random.default_rng(seed), fit.n
    chosen: Counter[Subset] = Counter()
    unidentified = 0
    for _ in range(resamples):
        search = Search(fit, rules, np.sort(random.integers(n, size=n)))
        unidentified += bool(np.isinf(search.candidates.loss(search.widest)))
        try:
            terms, path = search.run()
        except Unidentified:
            continue
        chosen[terms if most is None else search.held_to(most, terms, path)] += 1
    return chosen, unidentified

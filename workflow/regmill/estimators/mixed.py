"""Linear mixed models, with random intercepts and slopes in nested or crossed groups."""

import itertools
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from regmill.config.columnwise import as_text
from regmill.config.formula import Random, term_key, term_name
from regmill.estimators.basis import orthonormalise
from regmill.estimators.covariance import Errors
from regmill.estimators.design import Design
from regmill.estimators.fit import Estimate, Fit, Numbers, Optimum, Points
from regmill.estimators.groups import is_nested
from regmill.estimators.mixed_profile import Profile, Solution
from regmill.estimators.model import Model, RandomColumns, Rows
from regmill.problems import Problem, counted

_MOST_PARAMETERS = 40
_SOLVED_CELLS = 500_000_000  # new rows times random effects, for their intervals


class Mixed(Fit):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        widths = [len(design.coefficients) for design in model.random_designs]
        self.other_parameters = 1 + sum(width * (width + 1) // 2 for width in widths)

    def _terms(self) -> list[tuple[Random, Design]]:
        return list(zip(self.design.formula.random, self.model.random_designs, strict=True))

    def check(self) -> None:
        if self.other_parameters > _MOST_PARAMETERS:
            message = f"the random effects have {self.other_parameters - 1} variances and correlations"
            raise Problem(f"{message}, past the limit of {_MOST_PARAMETERS - 1}. Let fewer terms vary.", "formula")
        for (term, design), own in zip(self._terms(), self.rows.random, strict=True):
            orthonormalise(design, None)  # names columns that are collinear
            groups, name = int(own.codes.max()) + 1, term_name(term.group)
            if groups < 2:
                raise Problem(f"all rows have the same {name}, so {term} cannot vary. Take it out.", "formula")
            if groups * own.columns.shape[1] >= self.n:
                message = f"{term} has {groups * own.columns.shape[1]:,} effects for {counted(self.n, 'row')}"
                raise Problem(f"{message}, so they cannot be told from the errors. Use larger groups.", "formula")
            if groups <= self.k and self._spans(own):
                message = f"the predictors already give each {name} its own effect, so {term} is not identified."
                raise Problem(f"{message} Keep one or the other.", "formula")
        for (first, one), (second, other) in itertools.combinations(
            zip(self.design.formula.random, self.rows.random, strict=True), 2
        ):
            if (
                first.intercept
                and second.intercept
                and is_nested(one.codes, other.codes)
                and is_nested(other.codes, one.codes)
            ):
                raise Problem(f"{first} and {second} have the same groups. Take one out.", "formula")

    def _spans(self, own: RandomColumns) -> bool:
        column = own.columns[:, 0] * self.rows.root_weights
        explained = sum(np.bincount(own.codes, column * q) ** 2 for q in self.basis.q.T)
        return bool((explained >= (1 - 1e-9) * np.bincount(own.codes, column**2)).all())

    @cached_property
    def _profile(self) -> Profile:
        return Profile(self.rows, (self.basis.q.T / self.rows.root_weights).T, self.model.spec.reml)

    def solve(self) -> Estimate:
        self.check()
        theta, converged = self._profile.best(None)
        if not converged and np.abs(theta).max() > 1e4:
            message = "the groups and the predictors fit the outcome all but exactly, which leaves no errors."
            raise Problem(f"{message} If it is constant within groups, fit one row for each.", "formula")
        if not converged:
            raise Problem("the mixed model did not converge. Let fewer terms vary between groups.", "formula")
        coefficients = self._profile.at(theta).coefficients
        return Estimate(self.basis.t @ coefficients, coefficients, nuisance=theta)

    @property
    def optimum(self) -> Optimum:
        return replace(super().optimum, others=self.estimate.nuisance)

    def cost_without(self, count: int) -> int:
        return 150_000 + 5 * self.n * self.k

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        try:
            profile = Profile(rows, columns, self.model.spec.reml)
        except (Problem, np.linalg.LinAlgError):
            return Optimum(np.zeros(columns.shape[1]), np.nan, rows.outcome, converged=False, doubtful=True)
        theta, converged = profile.best(start.others if start else None)
        solution = profile.at(theta)
        linear = columns @ solution.coefficients
        return Optimum(solution.coefficients, profile.loglik(solution), linear, theta, converged, not converged)

    @cached_property
    def _solution(self) -> Solution:
        return self._profile.at(self.estimate.nuisance)

    @cached_property
    def _effects(self) -> np.ndarray:
        return self._solution.factor @ self._solution.pulled[:, -1]

    @cached_property
    def linear(self) -> np.ndarray:
        """With each group's predicted effects."""
        return self.index + self._profile.z @ self._effects

    @cached_property
    def dispersion(self) -> float:
        return self._solution.sigma**2

    @cached_property
    def classical_covariance(self) -> np.ndarray:
        return np.linalg.inv(self._solution.information) * self.dispersion

    def unpredicted(self, columns: np.ndarray) -> np.ndarray:
        z, factor, root = self._profile.z, self._solution.factor, self.rows.root_weights
        pulled = self._solution.system.solve(factor.T @ (z.T @ (columns.T * root).T))
        return columns - ((z @ (factor @ pulled)).T * root).T

    def scores(self) -> np.ndarray:
        """Only their sums over whole groups mean anything."""
        return super().scores() @ np.linalg.inv(self._solution.information)

    def covariance_under(self, errors: Errors) -> np.ndarray:
        for term, own in zip(self.design.formula.random, self.rows.random, strict=True):
            if not all(is_nested(own.codes, cluster) for cluster in errors.clusters):
                name = term_name(term.group)
                raise Problem(f"the clusters cut across {name}. Cluster on {name}, or on groups that hold it.", "se")
        return super().covariance_under(errors)

    @cached_property
    def _roots(self) -> list[np.ndarray]:
        """Of each term's covariance, in the units of its columns."""
        triangles = zip(self._profile.turns, self._profile.triangles(self.estimate.nuisance), strict=True)
        return [turn @ triangle * self._solution.sigma for turn, triangle in triangles]

    def points(self, matrix: np.ndarray, frame: pd.DataFrame | None = None) -> Points:
        """A row whose group is known gets that group's effects; any other gets those of the average group."""
        index, directions, terms = matrix @ self.estimate.coefficients, self.directions(matrix), []
        between = np.zeros(len(matrix))
        if frame is None:
            return Points(index, directions, 0.0, self._between_groups().sum())
        for (term, design), root in zip(self._terms(), self._roots, strict=True):
            given = all(name in frame for factor in term.group for name in factor.names())
            codes = self.model.groupings[term.group].codes_for(frame) if given else np.full(len(frame), -1)
            terms.append(RandomColumns(codes, design.encode(design.values_for(frame), len(frame))))
            between += np.square(terms[-1].columns @ root).sum(axis=1) * (codes < 0)
        spherical = self._profile.spread(tuple(terms)) @ self._solution.factor
        pulled = spherical @ self._solution.pulled
        return Points(index + pulled[:, -1], directions - pulled[:, :-1], self._variances(spherical), between)

    def _variances(self, spherical: sparse.csr_array) -> np.ndarray:
        """Of each row's combination of the spherical effects, given the data and the coefficients."""
        count, width = spherical.shape
        variances = np.full(count, np.nan if spherical.nnz else 0.0)
        if spherical.nnz and count * width <= _SOLVED_CELLS:
            for start in range(0, count, 200):
                block = spherical[start : start + 200].toarray().T
                variances[start : start + 200] = (block * self._solution.system.solve(block)).sum(axis=0)
        return variances * self.dispersion

    def _between_groups(self) -> np.ndarray:
        """The variance that each term gives a row, on average."""
        terms = zip(self.rows.random, self._roots, strict=True)
        return np.array([np.square(own.columns @ root).sum() / self.n for own, root in terms])

    def measures(self) -> Numbers:
        between, explained = self._between_groups(), float(self.index.var(ddof=1))
        noise = self.dispersion * (1.0 if self.weights is None else float(np.mean(1 / self.weights)))
        unexplained = float(between.sum()) + noise
        random: Numbers = {}
        levels: Numbers = {}
        for (term, design), root, size, share in zip(
            self._terms(), self._roots, self._profile.sizes, between, strict=True
        ):
            keys, spreads = [one.key for one in design.coefficients], np.linalg.norm(root, axis=1)
            own = levels.setdefault(term_key(term.group), {"n": size, "icc": 0.0})
            own["icc"] += float(share / unexplained)
            for at, key in enumerate(keys):
                entry = {"sd": float(spreads[at]), "variance": float(spreads[at] ** 2)}
                with np.errstate(invalid="ignore"):
                    correlations = dict(
                        zip(keys, (root[:at] @ root[at] / spreads[:at] / spreads[at]).tolist(), strict=False)
                    )
                random.setdefault(term_key(term.group), {})[key] = entry | ({"correlation": correlations} if at else {})
        # The restricted likelihood depends on the volume of the columns, and the basis has a volume of 1.
        volume = float(np.log(np.abs(np.diag(self.basis.r))).sum()) if self.model.spec.reml else 0.0
        return {
            "rse": self._solution.sigma,
            "loglik": self._profile.loglik(self._solution) - volume,
            "reml": self.model.spec.reml,
            "random": random,
            "groups": levels,
            "icc": float(between.sum() / unexplained),
            "r2_marginal": explained / (explained + unexplained),
            "r2_conditional": 1 - noise / (explained + unexplained),
            "boundary": bool((self.estimate.nuisance[self._profile.diagonal] == 0).any()),
        }

    def own_tests(self) -> dict[str, Numbers]:
        """The likelihood ratio against no random effects. Zero is on the boundary, so the p-value mixes two."""
        plain, df = self._profile.at(0 * self.estimate.nuisance), self.other_parameters - 1
        statistic = max(plain.deviance - self._solution.deviance, 0.0)
        p = (special.chdtrc(df, statistic) + (special.chdtrc(df - 1, statistic) if df > 1 else 0)) / 2
        return {"random_effects": {"statistic": statistic, "p": float(p) if statistic > 1e-8 else 1.0, "df": df}}

    def own_observations(self) -> dict[str, np.ndarray]:
        return {"fitted_population": self.index}

    def group_effects(self, with_sd: bool = True) -> pd.DataFrame:
        """A line for each group, level and term, with its predicted `effect` and lme4's conditional `sd`."""
        lines, turns = [], []
        for (term, design), turn, size in zip(self._terms(), self._profile.turns, self._profile.sizes, strict=True):
            parts = self.model.groupings[term.group].levels.to_frame(index=False)
            levels = map(":".join, zip(*(as_text(part) for _, part in parts.items()), strict=True))
            name, keys = term_name(term.group), [one.key for one in design.coefficients]
            lines += [(name, level, key) for level in levels for key in keys]
            turns.append(sparse.kron(sparse.eye_array(size), turn))
        in_units = sparse.block_diag(turns, "csr")
        effects = pd.DataFrame(lines, columns=["group", "level", "term"]).assign(effect=in_units @ self._effects)
        return effects.assign(sd=np.sqrt(self._variances(in_units @ self._solution.factor))) if with_sd else effects

    def own_tables(self) -> dict[str, list[list[Any]]]:
        effects = self.group_effects(with_sd=False)
        return {"random_effects.csv": [list(effects), *effects.to_numpy().tolist()]}

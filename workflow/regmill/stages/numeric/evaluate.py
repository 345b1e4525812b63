"""Scores models on rows that they have not seen, all on the same rows and folds, beside an intercept alone."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from regmill import limits
from regmill.analysis.evaluation import baseline_for, drift, forecast, leave_one_out, score
from regmill.config.formula import parse_formula
from regmill.data.faults import ROW
from regmill.data.sample import draw_sample
from regmill.files import Json
from regmill.privacy import private
from regmill.problems import Problem, blame, counted, listing
from regmill.records.lineups import Candidate, Evaluated, HoldOut
from regmill.records.models import (
    ModelSpec,
)
from regmill.stages.numeric.parquet import to_parquet
from regmill.stages.numeric.splits import Fold, split_rows
from regmill.stages.protocol import Product, Remark


def evaluate(
    candidates: dict[str, Candidate], frame: pd.DataFrame, later: pd.DataFrame | None, split: HoldOut, seed: int
) -> Product[Evaluated]:
    specs = [one.model for one in candidates.values()]
    formulas = [parse_formula(spec.formula) for spec in specs]
    rows = _usable(frame, specs)
    numbers: Json = {"n": len(rows)}
    with blame("split"):
        if later is not None:
            later = _later_rows(later, specs)
            numbers["drift"] = drift(rows, later, dict.fromkeys(c for one in formulas for c in one.columns))
            rows = pd.concat([rows, later], ignore_index=True)
            folds = [Fold("test", np.arange(numbers["n"]), np.arange(numbers["n"], len(rows)))]
        else:
            folds = [] if split.loo else split_rows(rows, split, seed)
    named = zip([*candidates, "the baseline"], [*candidates.values(), baseline_for(specs[0])], strict=True)
    forecasts = [_forecast(name, candidate, rows, folds) for name, candidate in named]
    scorable = np.logical_and.reduce([one["predicted"].notna() for one in forecasts])
    unseen = rows[ROW].loc[forecasts[0].index[~scorable]]
    forecasts = [one[scorable] for one in forecasts]
    is_binary = any(spec.kind.outcome == "binary" for spec in specs)
    *models, baseline = scores = _scores(forecasts, "test", is_binary)
    if validated := any(fold.part == "validation" for fold in folds):
        for own, validation in zip(scores, _scores(forecasts, "validation", is_binary), strict=True):
            own["validation"] = validation
    # With a validation part, the test rows play no part in the choice.
    losses = [(one["validation"] if validated else one)["log_loss" if is_binary else "rmse"] for one in models]
    numbers |= {"n_test": int((forecasts[0]["part"] == "test").sum()), "n_unseen": len(unseen), "baseline": baseline}
    record = Evaluated(numbers, models, losses.index(min(losses)), split, formulas[0].outcome.written)
    message = f"{counted(len(unseen), 'row')} left unscored for every model, for a level that training lacks"
    warnings = [Remark(f"{message}: {private(listing(unseen))}")] if len(unseen) else []
    return Product(record, {"predictions.parquet": to_parquet(_predictions(rows, forecasts))}, warnings=warnings)


def _usable(frame: pd.DataFrame, models: list[ModelSpec], checks_levels: bool = True) -> pd.DataFrame:
    used = np.logical_and.reduce([draw_sample(frame, model, checks_levels).used for model in models])
    if not used.any():
        raise Problem("the models have no row in common. Evaluate them apart.", "models")
    return frame[used].reset_index(drop=True)


def _later_rows(frame: pd.DataFrame, specs: list[ModelSpec]) -> pd.DataFrame:
    def scored(spec: ModelSpec) -> ModelSpec:
        return replace(spec, complete=[*parse_formula(spec.formula).columns, *filter(None, [spec.weights])], exclude=[])

    return _usable(frame, list(map(scored, specs)), checks_levels=False)  # later rows may well lack a level


def _forecast(name: str, candidate: Candidate, rows: pd.DataFrame, folds: list[Fold]) -> pd.DataFrame:
    try:
        if not folds and (quick := leave_one_out(candidate, rows, limits.REFITTED_FOLDS)) is not None:
            return quick.assign(part="test")
        if not folds and len(rows) > limits.REFITTED_FOLDS:
            raise Problem(f"loo would take {len(rows):,} refits, past {limits.REFITTED_FOLDS:,}. Use {{kfold: 10}}.")
        every = np.arange(len(rows))
        each = folds or (Fold("test", np.delete(every, row), every[row : row + 1]) for row in every)
        parts = [forecast(candidate, rows.iloc[one.train], rows.iloc[one.held]).assign(part=one.part) for one in each]
        return pd.concat(parts).sort_index()
    except Problem as problem:
        raise Problem(f"{name}, in a training set: {problem.message}", "models") from None


def _scores(forecasts: list[pd.DataFrame], part: str, is_binary: bool) -> list[Json]:
    held = [one[one["part"] == part] for one in forecasts]
    if held[0].empty:
        raise Problem(f"every {part} row has a level that training lacks. Take out any factor that the split follows.")
    scores: list[Json] = [score(one, held[-1], is_binary) for one in held]
    if is_binary and scores[-1]["auc"] is not None:
        scores[-1]["auc"] = 0.5  # a constant ranks nothing; pooling the folds' constants would put it below a half
    return scores


def _predictions(rows: pd.DataFrame, forecasts: list[pd.DataFrame]) -> Json:
    """Models are numbered as listed, since their names are no part of this stage."""
    *models, baseline = forecasts
    columns = {"row": rows[ROW].loc[baseline.index].astype("str"), "part": baseline["part"]}
    columns |= {"observed": baseline["observed"], "baseline": baseline["predicted"]}
    return columns | {f"model_{number}": one["predicted"] for number, one in enumerate(models, 1)}

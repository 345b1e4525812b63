"""A panel for each predictor."""

import numpy as np

from regmill.analysis.crowds import jitter
from regmill.analysis.partial import added_variable
from regmill.analysis.profiles import Profile, is_continuous
from regmill.config.estimators import Offer
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import NothingToDraw, Sheet
from regmill.present.figures.subject import Subject
from regmill.present.labels import coefficient_label, factor_label
from regmill.present.number_text import signed
from regmill.records.models import Part


def residuals(subject: Subject) -> Sheet:
    """Against a column as the model has it, such as its logarithm, if it has it in one way only."""
    design, y, voice = subject.fit.design, subject.observed("residual"), subject.look.voice
    sheet, names = subject.sheet_for(subject.chosen_columns(design.formula.predictors))
    for panel, name in zip(sheet.panels, names, strict=True):
        along, (factor, *others) = Profile(design, name), (one for one in design.formula.factors if name in one.names())
        x, label = along.observed, subject.label(name)
        if not (others or along.levels or along.dates) and design.values[factor].ndim == 1:
            x = design.values[factor]
            label = factor_label(Part(factor.written, design.form(factor), factor.names()), subject.labels, True)
        panel.frame("", Axis(label, x, levels=along.levels, dates=along.dates), Axis(voice("Residual"), y))
        panel.guide(y=0)
        spread = x + jitter(len(x)) if along.levels else x
        panel.points(spread, y)
        panel.trend(x, y)
        subject.rows.show(panel, spread, y, y)
    return sheet


def added_variables(subject: Subject) -> Sheet:
    fit, voice = subject.fit, subject.look.voice
    if Offer.INFLUENCE not in subject.kind.offers:
        raise NothingToDraw("leverages")
    names = set(subject.chosen_columns(fit.design.formula.predictors))
    slopes = [
        (index, one)
        for index, one in enumerate(subject.record.coefficients)
        if any(names.intersection(part.columns) for part in one.parts)
    ]
    slopes.sort(key=lambda slope: any(part.level for part in slope[1].parts))  # dummies last, as panels are few
    (sheet, shown), linked = subject.sheet_for(slopes), Offer.LINK in subject.kind.offers
    outcome = voice("Linear predictor") if linked else subject.outcome
    if weighted := fit.weights is not None or linked:
        sheet.remark(voice("Rows are weighted"))
    for panel, (index, one) in zip(sheet.panels, shown, strict=True):
        (x, y), slope = added_variable(fit, index), float(fit.estimate.coefficients[index])
        if weighted:  # back to about the columns' own units
            x, y = x / (root := np.sqrt(np.mean(fit.root_information**2))), y / root
        across = Axis(voice("{column} | others", column=coefficient_label(one, subject.labels, voice)), x)
        title = voice("Slope {value}", value=signed(slope, None, voice.decimal))
        panel.frame(title, across, Axis(voice("{column} | others", column=outcome), y))
        panel.points(x, y)
        panel.line(panel.x.ends, slope * np.array(panel.x.ends))
        subject.rows.show(panel, x, y, x * (y - slope * x))
    return sheet


def partial_residuals(subject: Subject) -> Sheet:
    """The fit along a column, with the others at their means so that interactions count, plus the residual."""
    fit, voice = subject.fit, subject.look.voice
    usual = [name for name in fit.design.formula.predictors if is_continuous(fit.design, name)]
    sheet, names = subject.sheet_for(subject.chosen_columns(usual))
    working = subject.observed("residual") / fit.slope(fit.linear)
    for panel, name in zip(sheet.panels, names, strict=True):
        x = (along := Profile(fit.design, name)).observed
        grid = np.union1d(along.grid(), np.quantile(x, np.linspace(0, 1, 300), method="nearest"))
        curve = along.matrix(grid) @ fit.estimate.coefficients
        curve -= np.interp(x, grid, curve).mean()
        y = np.interp(x, grid, curve) + working
        panel.frame("", Axis(subject.label(name), x, dates=along.dates), Axis(voice("Component + residual"), y))
        panel.points(x, y)
        panel.line(grid, curve, panel.ink, voice("Model"), linestyle="--")
        panel.trend(x, y, label=voice("Smooth"))
        subject.rows.show(panel, x, y, working)
    return sheet

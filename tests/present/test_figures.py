"""Each test reads what is plotted off the axes, just before the figure is saved."""

import io
import itertools
import typing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PIL import Image
from scipy import stats
from statsmodels.tsa.stattools import acf

from regmill.analysis.crowds import thin
from regmill.config.schema.figures import KINDS, ModelFigure
from regmill.language.voice import ENGLISH
from regmill.present.figures import sheet
from regmill.present.figures.plotted import read_figure
from regmill.present.figures.registry import DATA_FIGURES, MODEL_FIGURES
from regmill.present.figures.scales import tick_labels
from regmill.problems import UsageError
from regmill.records.codec import encode
from regmill.stages.numeric import draw
from support import Refused, sample

USUAL = [kind for kind in typing.get_args(ModelFigure) if kind not in ("penalty", "volatility", "random_effects")]


@pytest.fixture
def drawn(project, monkeypatch):
    """Builds some figures, without painting their pixels, and returns what each has on it."""

    def panel(axes):
        lines = [line for line in axes.lines if len(line.get_xdata())]
        return SimpleNamespace(
            title=axes.get_title(),
            labels=(axes.get_xlabel(), axes.get_ylabel()),
            limits=(axes.get_xlim(), axes.get_ylim()),
            scales=(axes.get_xscale(), axes.get_yscale()),
            ticks=[text.get_text() for text in axes.get_xticklabels()],
            points=[line.get_xydata() for line in lines if line.get_linestyle() == "None" and line.get_zorder() < 3],
            lines=[line.get_xydata() for line in lines if line.get_linestyle() != "None" and line.get_zorder() >= 3],
            shapes=[[path.vertices for path in group.get_paths()] for group in axes.collections],
            colours=[line.get_color() for line in lines],
            names={text.get_text(): text.get_window_extent() for text in axes.texts},
        )

    def note(figure, _):
        legend = [text.get_text() for own in figure.legends for text in own.get_texts()]
        texts, panels = [text.get_text() for text in figure.texts], list(map(panel, figure.axes))
        whole = {"panels": panels, "legend": legend, "texts": texts, "plotted": read_figure(figure)}
        seen.append(SimpleNamespace(**vars(panels[0]), **whole, size=tuple(figure.get_size_inches())))
        return str(len(seen) - 1).encode()

    def build(figures, frame=None, dataset=None, **sections):
        project.configure(sample() if frame is None else frame, dataset, figures=figures, **sections).compute()
        return [seen[int(project.read(f"results/figures/{name}.png"))] for name in figures]

    seen = []
    monkeypatch.setattr(draw, "save", note)
    return build


@pytest.fixture
def of_model(drawn):
    def build(model, *figures, frame=None, dataset=None):
        entries = {
            f"f{at}": {"model": "m"} | ({"kind": one} if isinstance(one, str) else one)
            for at, one in enumerate(figures)
        }
        return drawn(entries, frame, dataset, models={"m": {"formula": model} if isinstance(model, str) else model})

    return build


def slope(line):
    return np.polyfit(*line.T, 1)[0]


def test_the_config_offers_every_figure():
    assert set(KINDS["model"]) == {*MODEL_FIGURES, "coefficients", "event_study"}
    assert set(KINDS["dataset"]) == set(DATA_FIGURES)


@pytest.mark.parametrize(
    ("n", "model"),
    [
        (80, {"formula": "y ~ a * g + ns(b, 3)", "weights": "c", "order_by": "spare"}),
        (80, {"formula": "hit ~ g + a", "family": "logit"}),
        (9000, {"formula": "log(y) ~ log(c) + spare"}),
        (80, {"formula": "y ~ days(day) * g", "order_by": "day"}),
        (80, {"formula": "round(y) ~ a + offset(log(c)) | g", "family": "poisson"}),
        (80, {"formula": "y ~ b | a ~ I(a + c)"}),
        (80, {"formula": "max(y, 22) ~ a", "family": "censored", "limits": {"lower": 22}}),
        (80, {"formula": "y ~ a + (1 | g)"}),
        (80, {"formula": "exact ~ a"}),
        (80, {"formula": "y ~ 1"}),
        (5, {"formula": "y ~ a"}),
    ],
)
def test_every_kind_draws_or_says_why_not(project, drawn, n, model):
    days = np.datetime64("2001-01-01") + 40 * np.arange(n)
    project.fit(sample(n).assign(day=days, exact=lambda frame: 2 * frame.a + 1), **model, figures=USUAL)
    assert len(list(project.root.glob("results/models/m/figures/*.png"))) == len(USUAL)
    assert "diagnostics is empty" not in project.warnings
    assert ("the figure scatter is empty" in project.warnings) == (model["formula"] == "y ~ 1")


def test_the_panels_stand_alone_and_plot_what_statsmodels_finds(of_model):
    fit = smf.ols("y ~ a + b", sample()).fit()
    scaled, leverage = fit.get_influence().resid_studentized_internal, fit.get_influence().hat_matrix_diag
    whole, *alone = of_model("y ~ a + b", "diagnostics", "fitted", "qq", "scale_location", "leverage")
    expected = [
        (fit.fittedvalues, fit.resid),
        (stats.norm.ppf((np.arange(80) + 0.5) / 80), np.sort(scaled)),
        (fit.fittedvalues, np.sqrt(np.abs(scaled))),
        (leverage, scaled),
    ]
    for one, part, columns in zip(alone, whole.panels, expected, strict=True):
        assert one.points[0] == pytest.approx(np.column_stack(columns)) == part.points[0]


@pytest.mark.parametrize(
    ("model", "title"),
    [
        ({"formula": "hit ~ a", "family": "logit"}, "Binned residuals"),
        ({"formula": "round(y) ~ a", "family": "poisson"}, "Binned residuals"),
        ({"formula": "max(y, 22) ~ a", "family": "censored", "limits": {"lower": 22}}, "Observed against fitted"),
    ],
)
def test_residuals_that_need_not_be_normal_get_no_qq_plot(of_model, model, title):
    titles = [panel.title for panel in of_model(model, "diagnostics")[0].panels]
    assert title in titles and "Normal Q-Q" not in titles


def test_volatility_and_random_effects_are_drawn(project, of_model):
    noise = np.random.default_rng(1).normal(size=400) * np.repeat([1, 4, 1, 3], 100)
    garch = {"formula": "y ~ 1", "variance": {"garch": [1, 1]}, "order_by": "t"}
    band, whole = of_model(garch, "volatility", "diagnostics", frame=pd.DataFrame({"y": noise, "t": range(400)}))
    fitted = pd.read_parquet(project.root / "results/models/m/observations.parquet").volatility
    assert band.lines[0][:, 1] == pytest.approx(2 * fitted) and whole.title == "Fitted volatility"
    frame = sample().assign(y=lambda frame: frame.y + 9 * (frame.g == "west"))
    (effects,) = of_model("y ~ a + b + (1 | g)", "random_effects", frame=frame)
    assert effects.points[0][:, 0] == pytest.approx([6, -3, -3], abs=0.5)


def test_two_values_get_their_means_and_no_curve(of_model):
    fitted, by_predictor = of_model("y ~ hit", "fitted", "residuals")
    assert fitted.lines == by_predictor.lines == []


def test_an_interaction_gets_a_line_for_each_group_or_at_three_values(of_model):
    frame = sample().assign(late=lambda frame: (frame.c > 5) * 1)
    (cells,), means = of_model("y ~ late * hit", "scatter", frame=frame), frame.groupby(["hit", "late"]).y.mean()
    assert np.concatenate(cells.lines)[:, 1] == pytest.approx(means.to_numpy()) and cells.legend == ["hit: 0", "hit: 1"]
    (moderated,), fit = of_model("y ~ a * b + g", "scatter"), smf.ols("y ~ a * b + g", frame).fit()
    at = frame.b.mean() + frame.b.std() * np.array([-1, 0, 1])
    assert list(map(slope, moderated.lines)) == pytest.approx(fit.params["a"] + fit.params["a:b"] * at)


def test_a_column_outside_the_model_colours_only_the_rows_that_have_it(of_model):
    frame = sample().assign(g=lambda frame: frame.g.where(frame.index > 9))
    (figure,) = of_model("y ~ a", {"kind": "scatter", "by": "g"}, frame=frame)
    assert list(map(len, figure.points)) == list(frame.g.value_counts().sort_index()) and len(figure.lines) == 1


@pytest.mark.parametrize("formula", ["y ~ a + state", "y ~ a | state"])
def test_the_fit_stands_for_no_one_state(of_model, formula):
    frame = sample().assign(state=[f"s{row % 16}" for row in range(80)], y=lambda frame: frame.y + frame.index % 16)
    (figure,) = of_model(formula, "scatter", frame=frame)
    assert np.interp(frame.a.mean(), *figure.lines[0].T) == pytest.approx(frame.y.mean())
    assert figure.legend == ["Fit of each state", "95% confidence interval", "Fit"]


def test_the_bands_are_those_of_statsmodels(of_model):
    both, neither = of_model("y ~ a", "scatter", {"kind": "scatter", "bands": "none"})
    ends = smf.ols("y ~ a", sample()).fit().get_prediction(pd.DataFrame({"a": both.lines[0][:, 0]})).summary_frame()
    for (outline,), name in zip(both.shapes, ("obs", "mean"), strict=True):
        assert outline[:100, 1] == pytest.approx(ends[f"{name}_ci_lower"])
    assert neither.shapes == []


def test_each_coefficient_has_an_axis_of_its_own(of_model):
    (figure,) = of_model("y ~ I(a * 1e6) + b + g", "coefficients")
    assert [len(panel.shapes[0]) for panel in figure.panels] == [1, 1, 2]
    assert figure.shapes[0][0][0, 0] > figure.limits[0][1] / 2


def test_influence_colours_the_rows_that_it_counts_and_names_the_named(project, of_model):
    frame = sample(12).assign(name=list("ABCDEFGHIJKL"), y=lambda frame: frame.a + 40 * (frame.a == frame.a.max()))
    model = {"formula": "y ~ a", "rows": {"mine": "name == 'C'"}}
    (figure,) = of_model(model, "influence", frame=frame, dataset={"id": "name"})
    assert len(figure.points[1]) == project.number("models.m.influence.cooks_flagged") == 1
    assert set(figure.names) == {"C", project.number("models.m.influence.cooks_max_row")}
    assert slope(figure.lines[1]) == pytest.approx(1) and "Without the 1 row above 4/n" in figure.legend


def test_residuals_and_sums_of_squares_at_a_row(of_model):
    frame, fit = sample(), smf.ols("y ~ a", sample()).fit()
    marked, squares = of_model("y ~ a", {"kind": "scatter", "mark": 3, "bands": []}, {"kind": "squares", "mark": 3})
    y, fitted, mean = frame.y[2], fit.fittedvalues[2], frame.y.mean()
    assert marked.shapes[0][0] == pytest.approx(np.array([[frame.a[2], fitted], [frame.a[2], y]]))
    ends = np.array([shape[0][:, 1] for shape in squares.shapes])
    assert ends == pytest.approx(np.array([[mean, y], [mean, fitted], [fitted, y]]))


def test_several_fits_and_an_event_study(drawn):
    frame = sample().assign(t=np.arange(80) % 4 - 2)
    formulas = {"line": "y ~ a", "curve": "y ~ a + I(a**2)", "event": "y ~ C(t, '-1') * hit"}
    figures = {"f": {"kind": "scatter", "models": ["line", "curve"]}, "e": {"kind": "event_study", "model": "event"}}
    fits, event = drawn(figures, frame, models={name: {"formula": text} for name, text in formulas.items()})
    x, y = fits.lines[1].T
    assert y == pytest.approx(np.polyval(np.polyfit(frame.a, frame.y, 2), x)) and fits.legend == ["line", "curve"]
    gaps = frame.groupby(["t", "hit"]).y.mean().unstack().diff(axis=1)[1]
    assert event.lines[0] == pytest.approx(np.column_stack([gaps.index, gaps - gaps[-1]]))


def test_figures_of_data_plot_the_data(drawn):
    frame = sample().assign(t=np.arange(80) // 2)
    frame.loc[0, "c"] = None
    figures = [
        {"kind": "scatter", "x": "a", "y": "c", "by": "hit", "panels": "g"},
        {"kind": "histogram", "x": "y", "bins": 5},
        {"kind": "box", "x": "g", "y": "y"},
        {"kind": "bar", "x": "g", "filter": "hit == 1"},
        {"kind": "line", "x": "t", "y": "y"},
        {"kind": "means", "x": "g", "y": "y"},
        {"kind": "pairs", "columns": ["y", "a"]},
        {"kind": "acf", "y": "y", "lags": 4},
    ]
    scatter, histogram, box, bar, line, means, pairs, lags = drawn({one["kind"]: one for one in figures}, frame)
    assert scatter.panels[2].points[1] == pytest.approx(frame.dropna().query("g == 'west' and hit")[["a", "c"]].values)
    assert scatter.texts == ["Not shown, for a missing value: 1 row"]
    assert [corners[2, 1] for corners in histogram.shapes[0]] == list(np.histogram(frame.y, 5)[0])
    north = frame.y[frame.g == "north"]
    assert box.shapes[0][0][[0, 2], 1] == pytest.approx(north.quantile([0.25, 0.75]))
    assert [corners[2, 1] for corners in bar.shapes[0]] == list(frame.groupby("g").hit.sum())
    assert line.lines[0][:, 1] == pytest.approx(frame.groupby("t").y.mean()) and line.labels[1] == "Mean of y"
    assert means.shapes[0][0][:, 1] == pytest.approx(stats.ttest_1samp(north, 0).confidence_interval())
    assert list(pairs.panels[1].names) == [f"r = {frame.y.corr(frame.a):.2f}"]
    assert [ends[1, 1] for ends in lags.shapes[1]] == pytest.approx(acf(frame.y, nlags=4)[1:])


def test_autocorrelations_pair_no_rows_across_a_gap(drawn):
    frame = sample(6).assign(t=[1, 2, 3, 7, 8, 9], y=[1, 1, 1, -1, -1, -1])
    (figure,) = drawn({"f": {"kind": "acf", "x": "t", "y": "y", "lags": 2}}, frame)
    assert [ends[1, 1] for ends in figure.shapes[1]] == pytest.approx([4 / 6, 2 / 6])


@pytest.mark.parametrize("source", [{"x": "a", "y": "y"}, {"model": "m"}])
def test_the_controls_are_alike_on_every_figure(drawn, source):
    controls = {"title": "T", "x_label": "X", "y_label": "Y", "y_limits": [10, 50], "log": "y", "size": [6, 4]}
    figures = {"f": {"kind": "scatter", "labels": [7, 9], **source, **controls}}
    (figure,) = drawn(figures, models={"m": {"formula": "y ~ a"}}, style={"colours": ["navy"], "font": "DejaVu Serif"})
    assert (figure.texts, figure.labels, figure.limits[1], figure.size) == (["T"], ("X", "Y"), (10, 50), (6, 4))
    assert (figure.scales, set(figure.names), figure.colours[0]) == (("linear", "log"), {"7", "9"}, "navy")


def test_a_quiz_has_no_smoother_and_no_names(of_model):
    usual, quiz = of_model("y ~ a", "fitted", {"kind": "fitted", "smoother": False, "labels": "none", "title": ""})
    assert (len(usual.lines), len(usual.names), quiz.lines, quiz.names, quiz.texts) == (1, 3, [], {}, [])


def test_every_level_is_labelled_and_no_names_overlap(drawn):
    frame = sample(30).assign(
        g=[f"A rather long level, number {row % 6}" for row in range(30)], a=1, y=np.arange(30) // 5
    )
    figures = {"b": {"kind": "box", "x": "g", "y": "b"}, "s": {"kind": "scatter", "x": "a", "y": "y", "labels": "all"}}
    box, crowd = drawn(figures, frame)
    assert len(set(box.ticks)) == 6 and len(crowd.names) == 30
    assert not any(a.padded(-1).overlaps(b.padded(-1)) for a, b in itertools.combinations(crowd.names.values(), 2))


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"kind": "qq"}, "no figure 'qq' with dataset:. It needs model:"),
        ({"kind": "scatter", "x": "a"}, "needs y"),
        ({"kind": "qq", "model": "m", "x": "a"}, "no use for x"),
        ({"kind": "qq", "model": "n"}, "there is no model 'n'"),
        ({"kind": "box", "y": "g"}, "figures.f.y: g is not a number"),
        ({"kind": "scatter", "x": "a", "y": "y", "by": "b"}, "figures.f.by: b has .* at most 12"),
        ({"kind": "fitted", "model": "m", "log": "y"}, "figures.f.log: .* zero or less"),
        ({"kind": "scatter", "model": "m", "mark": "Oslo"}, "figures.f.mark: no row .* 'Oslo'"),
        ({"kind": "acf", "x": "hit", "y": "y"}, "several rows share a value of hit"),
        ({"kind": "volatility", "model": "m"}, "no model of its variance"),
    ],
)
def test_mistakes_are_placed(drawn, figure, message):
    with pytest.raises((Refused, UsageError), match=message):
        drawn({"f": figure}, models={"m": {"formula": "y ~ a"}})


def test_a_figure_is_known_by_what_it_plots(of_model):
    frame = sample().assign(name=lambda frame: "Person " + frame.index.astype(str))

    def plotted(frame, **controls):
        return of_model("y ~ a + g", {"kind": "diagnostics", **controls}, frame=frame, dataset={"id": "name"})[
            0
        ].plotted

    first = plotted(frame)
    assert plotted(frame.assign(y=frame.y * (1 + 1e-13 * np.sin(frame.index)))).changes_from(first) == []
    assert "points" in plotted(frame.assign(y=frame.y + 0.01 * (frame.index == 5))).changes_from(first)
    assert "words" in plotted(frame, x_label="X").changes_from(first)
    assert "text" in plotted(frame.assign(name=frame.name + "x")).changes_from(first)
    assert b"Person" not in encode(first) and len(encode(first)) < 3000


def test_a_label_stays_text_and_vector_files_have_no_date(project):
    labels = {"columns": {"a": {"label": r"$\broken{ R&D_50% <b> $", "unit": "$"}}}
    project.fit(sample(), "y ~ a", labels, figures=["scatter"], figure_formats=["svg", "pdf"])
    svg = project.read("results/models/m/figures/scatter.svg")
    assert r"$\broken{ R&amp;D_50% &lt;b&gt; $ ($)" in svg and "<dc:date>" not in svg
    assert b"CreationDate" not in project.results()["models/m/figures/scatter.pdf"]


def test_a_reused_sheet_keeps_nothing_of_the_figure_before(project):
    def figures(kinds):
        project.forget(".regmill", "results")
        frame = sample().assign(g=lambda frame: frame.g * 9)
        project.fit(frame, "y ~ g + a + b + c", figures=kinds, figure_formats=["png", "svg"])
        return {name: content for name, content in project.results().items() if "/figures/" in name}

    kinds = ["scatter", "qq", "diagnostics", "residuals"]
    in_turn = figures(kinds[::-1]) and figures(kinds)
    assert np.ptp(np.asarray(Image.open(io.BytesIO(in_turn["models/m/figures/qq.png"]))), axis=2).max() > 60
    for kind in kinds:
        sheet._figure.cache_clear()
        assert figures([kind]).items() <= in_turn.items(), kind


def test_a_million_rows_become_density_and_the_outlier_stays():
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    y[123] = 30
    rows, counts = thin((x + 7) / 14, (y + 7) / 38, (100, 60))
    assert 123 in rows and len(rows) < 6000 and counts.sum() == len(x)


@pytest.mark.parametrize(
    ("positions", "labels"),
    [
        ([0, 0.05, 0.1], ["0.00", "0.05", "0.10"]),
        ([-20000, 0, 20000], ["−20k", "0", "20k"]),
        ([2010, 2015], ["2010", "2015"]),
    ],
)
def test_tick_labels(positions, labels):
    assert tick_labels(np.array(positions, float), ENGLISH) == labels


def test_a_lone_fit_has_no_key_and_a_search_is_drawn_in_labels(project):
    project.configure(
        sample(),
        {"columns": {"a": {"label": "Age"}}},
        selections={"s": {"formula": "y ~ a + b", "stability": 5, "figure_formats": "svg"}},
        figures={"f": {"kind": "scatter", "model": "s", "bands": "none", "figure_formats": "svg"}},
    ).compute()
    assert "<!-- * Age -->" in project.read("results/selections/s/figures/stability.svg")
    line = project.read("results/figures/f.svg")
    assert "<!-- Age -->" in line and "<!-- Fit -->" not in line

import io
import itertools
import typing

import numpy as np
import pytest
from PIL import Image

from regmill.config.schema.figures import ModelFigure
from regmill.present.figures import sheet
from regmill.present.figures.registry import MODEL_FIGURES
from regmill.present.figures.scales import thin, tick_labels
from support import sample

KINDS = [kind for kind in MODEL_FIGURES if kind != "penalty"]


def test_the_config_offers_every_figure():
    assert set(typing.get_args(ModelFigure)) == set(MODEL_FIGURES)


@pytest.mark.parametrize(
    ("n", "model"),
    [
        (80, {"formula": "y ~ a * g + ns(b, 3)", "weights": "c", "order_by": "spare"}),
        (80, {"formula": "hit ~ g + a", "family": "logit", "order_by": "g"}),
        (9000, {"formula": "log(y) ~ log(c) + spare"}),
        (80, {"formula": "y ~ days(day) * g", "order_by": "day"}),
        (5, {"formula": "y ~ a"}),
    ],
)
def test_every_kind_draws_something(project, n, model):
    days = np.datetime64("2001-01-01") + 40 * np.arange(n)
    project.fit(sample(n).assign(day=days), **model, figures=KINDS)
    for kind in KINDS:
        pixels = np.asarray(Image.open(project.root / f"results/models/m/figures/{kind}.png"))
        assert (np.ptp(pixels, axis=2) > 60).mean() > 1e-4, kind  # marks are coloured; axes and text are grey


def test_an_exact_fit_can_be_drawn(project):
    project.fit(sample().assign(y=lambda frame: 2 * frame.a + 1), "y ~ a", figures=KINDS)
    assert len(list(project.root.glob("results/models/m/figures/*.png"))) == len(KINDS)


def test_a_label_stays_text_and_vector_files_have_no_date(project):
    labels = {"columns": {"a": {"label": r"$\broken{ R&D_50% <b> $", "unit": "$"}}}
    project.fit(sample(), "y ~ a", labels, figures=["scatter"], figure_formats=["svg", "pdf"])
    svg = project.read("results/models/m/figures/scatter.svg")
    assert r"$\broken{ R&amp;D_50% &lt;b&gt; $ ($)" in svg and "<dc:date>" not in svg
    assert b"CreationDate" not in project.results()["models/m/figures/scatter.pdf"]


def test_a_reused_sheet_keeps_nothing_of_the_figure_before(project):
    def figures(kinds):
        project.forget(".regmill", "results")
        project.fit(sample(), "y ~ a + b + c + g", figures=kinds)
        return {name: content for name, content in project.results().items() if name.endswith(".png")}

    in_turn = figures(KINDS[::-1]) and figures(KINDS)
    for kind in KINDS:
        sheet._sheet.cache_clear()
        assert figures([kind]).items() <= in_turn.items(), kind


def test_names_of_crowded_rows_do_not_overlap():
    page = sheet.blank_sheet(1, ".")
    (panel,), x = page.panels, np.linspace(0.99, 1, 6)
    panel.frame("", "", "", [0, 1], [0, 1])
    panel.name_points(x, x, [f"Wide name {number}" for number in range(6)])
    assert Image.open(io.BytesIO(page.save("png"))).width > 1000
    boxes = [text.get_window_extent() for text in panel.axes.texts if text not in panel.fixtures]
    assert len(boxes) == 6 and not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_million_rows_become_density_and_the_outlier_stays():
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    y[123] = 30
    rows, counts = thin(x, y, (-7, 7), (-7, 31), (100, 60))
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
    assert tick_labels(np.array(positions, float), ".") == labels


def test_a_figure_that_does_not_suit_a_model_warns_and_stops_nothing(project):
    project.fit(sample(), "y ~ 1", figures=KINDS)
    assert "the figure scatter is empty" in project.warnings

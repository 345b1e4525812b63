"""What the benchmark times. Each workload writes a project of a given number of rows, and returns its command."""

import gzip

import numpy as np
import pandas as pd
import pptx
import pyreadstat

from regmill.present.figures.registry import MODEL_FIGURES

BUILD = ("regmill", "build")
WORKLOADS = {}  # name: (sizes, prepare)


def workload(name, *sizes):
    return lambda prepare: WORKLOADS.setdefault(name, (sizes, prepare))[1]


def rows(n, seed, width=5):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n, width)).round(5)).add_prefix("x")
    signal = frame.to_numpy() @ (random.normal(size=width) * (np.arange(width) % 2 == 0))
    frame["y"] = (signal + random.normal(size=n)).round(5)
    frame["hit"] = (signal / signal.std() > random.logistic(size=n)).astype(int)
    frame["group"] = np.char.add("g", random.integers(min(300, n // 10), size=n).astype(str))
    return frame


def formula(width=5, outcome="y"):
    return f"{outcome} ~ " + " + ".join(f"x{i}" for i in range(width))


def configure(project, frame, dataset=None, **sections):
    project.configure(None, {"path": "d.parquet"} | (dataset or {}), **sections)
    frame.to_parquet(project.root / "d.parquet")
    return BUILD


def one_model(name, *sizes, width=5, dataset=None, **model):
    @workload(name, *sizes)
    def prepare(project, n, seed):
        return configure(project, rows(n, seed, width), dataset, models={"m": {"formula": formula(width)} | model})


def reader(suffix, write, *sizes):
    @workload(f"read {suffix}", *sizes)
    def prepare(project, n, seed):
        write(rows(n, seed), project.root / f"d.{suffix}")
        project.configure(None, {"path": f"d.{suffix}"})
        return BUILD


def search(name, *sizes, width, outcome="y", **options):
    @workload(name, *sizes)
    def prepare(project, n, seed):
        return configure(
            project, rows(n, seed, width), selections={"s": {"formula": formula(width, outcome), **options}}
        )


def evaluation(name, split, *sizes, **model):
    @workload(name, *sizes)
    def prepare(project, n, seed):
        sections = {
            "models": {"m": {"formula": formula()} | model},
            "evaluations": {"e": {"models": "m", "split": split}},
        }
        return configure(project, rows(n, seed), **sections)


SMALL, LARGE = 500, 500_000
reader("csv", lambda frame, path: frame.to_csv(path, index=False), SMALL, LARGE)
reader("csv.gz", lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv().encode(), 1)), SMALL, LARGE)
reader("french.csv", lambda frame, path: frame.to_csv(path, sep=";", decimal=",", na_rep=".."), SMALL, LARGE)
reader(
    "notes.csv",
    lambda frame, path: path.write_text(f"Title\n\n{frame.to_csv(index=False)}\nSource: us\n"),
    SMALL,
    LARGE,
)
reader("spaces.txt", lambda frame, path: frame.to_csv(path, sep=" ", index=False), SMALL, LARGE)
reader("parquet", pd.DataFrame.to_parquet, SMALL, LARGE)
reader("feather", pd.DataFrame.to_feather, SMALL, LARGE)
reader("xlsx", lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"), SMALL, 100_000)
reader("dta", pyreadstat.write_dta, SMALL, LARGE)
reader("sav", pyreadstat.write_sav, SMALL, LARGE)

BETWEEN = [
    {"type": "expect_column_values_to_be_between", "column": f"x{i % 5}", "min_value": -9 - i} for i in range(10)
]
one_model("one model", SMALL, LARGE, 5_000_000)
one_model("ten expectations", SMALL, LARGE, dataset={"expect": BETWEEN})
one_model("300 levels", 3000, 100_000, formula="y ~ x0 + group")
one_model("clustered errors", SMALL, LARGE, se={"cluster": "group"})
one_model("Newey-West errors", SMALL, LARGE, se={"hac": 8})
one_model("without each group", SMALL, LARGE, groups="group")
one_model("logit", SMALL, LARGE, formula=formula(5, "hit"), family="logit")
one_model("clustered logit", SMALL, LARGE, formula=formula(5, "hit"), family="logit", se={"cluster": "group"})
one_model("White, 40 predictors", 2000, 100_000, width=40)
one_model("lasso by cv", SMALL, 100_000, width=40, penalty={"kind": "lasso"}, figures="penalty")
for kind in sorted({*MODEL_FIGURES, "coefficients"} - {"penalty", "volatility", "random_effects"}):
    one_model(f"figure {kind}", SMALL, 1_000_000, figures=kind)
search("stepwise, 40 candidates", SMALL, 30_000, width=40)
search("best subset of 20", SMALL, 30_000, width=20, method="best_subset")
search("200 resamples, 20 candidates", SMALL, 30_000, width=20, stability=200)
search("stepwise logit, 15 candidates", SMALL, 30_000, width=15, outcome="hit", family="logit")
evaluation("10-fold", {"kfold": 10}, SMALL, LARGE)
evaluation("leave-one-out", "loo", SMALL, LARGE)
evaluation("leave-one-out logit", "loo", SMALL, formula=formula(5, "hit"), family="logit")


def grid(project, count, seed, **sections):
    model = {"formula": formula(), "filter": "x0 < 1 + ${i} / 5000", "for_each": {"i": list(range(count))}}
    return configure(project, rows(450, seed), models={"m": model}, **sections)


@workload("models, with the report", 60, 600, 6000)
def many_models(project, count, seed):
    return grid(project, count, seed)


@workload("models compared", 60, 600)
def compared(project, count, seed):
    return grid(project, count, seed, comparisons={"c": {"models": "m"}})


@workload("models, by bare snakemake", 24, 600)
def bare(project, count, seed):
    grid(project, count, seed)
    project.run("init")
    return "snakemake", "--cores", "all"


@workload("slides, rendered again", 10, 200)
def deck(project, count, seed):
    grid(project, 20, seed, documents=["d.pptx"], tables={"t": {"models": ["m_0", "m_1"]}})
    slides = pptx.Presentation()
    slides.save(project.root / "d.pptx")
    project.build()
    for index in range(count):
        slide = slides.slides.add_slide(slides.slide_layouts[1])
        slide.shapes.title.text = f"R² is {{{{ models.m_{index % 20}.r2 }}}}"
        slide.placeholders[1].text = "{{ models.m_0.aic }}" if index % 10 else "{{ table t }}"
    slides.save(project.root / "d.pptx")
    return BUILD


@workload("models, checked when up to date", 24, 600)
def check(project, count, seed):
    grid(project, count, seed)
    project.run("accept")
    return "regmill", "check"


@workload("help", 1)
def usage(project, count, seed):
    return "regmill", "--help"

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
one_model("2,990 levels", 30_000, formula="y ~ x0 + C(many)", dataset={"derive": {"many": "row_number() % 2990"}})
AMOUNTS = {"derive": {"count": "floor(exp(y))", "amount": "exp(y / 3)", "floored": "max(y, 0)", "t": "row_number()"}}
for family, outcome in (("poisson", "count"), ("negbin", "count"), ("gamma", "amount"), ("probit", "hit")):
    one_model(family, SMALL, LARGE, dataset=AMOUNTS, formula=formula(5, outcome), family=family)
LIMITED = {"dataset": AMOUNTS, "formula": formula(5, "floored"), "limits": {"lower": 0}}
one_model("censored", SMALL, LARGE, **LIMITED, family="censored")
one_model("truncated", SMALL, LARGE, **LIMITED, family="truncated", filter="y > 0")
one_model("absorbed", SMALL, LARGE, 5_000_000, formula=f"{formula()} | group", se={"cluster": "group"})
one_model("instrumented", SMALL, LARGE, dataset={"derive": {"w": "x3 + x4"}}, formula=f"{formula(3)} | w ~ x4")
one_model("mixed, with slopes", SMALL, 100_000, formula=f"{formula()} + (1 + x0 | group)")
SPELLS = {"derive": {"t": "row_number()", "change": "y * (1 + abs(t % 100 - 50) / 10)"}}
one_model(
    "GARCH", SMALL, 100_000, dataset=SPELLS, formula=formula(5, "change"), order_by="t", variance={"garch": [1, 1]}
)
one_model("hypotheses", SMALL, LARGE, hypotheses={"ratio": "x0 / x2", "joint": ["x1 == 0", "x3 == 0"]})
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


def prepared(name, *sizes, **dataset):
    """A panel d, a table of its units, and a dataset made from them."""

    @workload(name, *sizes)
    def prepare(project, n, seed):
        frame = rows(n, seed).drop(columns="group").assign(unit=np.arange(n) // 10, time=np.arange(n) % 10)
        datasets = {"d": {"path": "d.parquet", "panel": {"unit": "unit", "time": "time"}}, "u": {"path": "u.parquet"}}
        configure(project, frame, datasets=datasets | {"made": {"from": "d"} | dataset})
        pd.DataFrame({"unit": np.arange(n // 10), "size": np.arange(n // 10) % 7}).to_parquet(
            project.root / "u.parquet"
        )
        return BUILD


LARGEST = 5_000_000
prepared("step join", SMALL, LARGE, LARGEST, steps=[{"join": {"dataset": "u", "by": ["unit"]}}])
prepared("step stack", SMALL, LARGE, steps=[{"stack": ["d"]}])
prepared("step longer", SMALL, LARGE, steps=[{"longer": {"keep": ["unit", "time"], "names": "n", "values": "v"}}])
prepared("step wider", SMALL, LARGE, LARGEST, steps=[{"wider": {"keep": ["unit"], "names": "time", "values": "y"}}])
prepared("step summarise", SMALL, LARGE, steps=[{"summarise": {"by": ["unit"], "columns": {"y": "mean(y)"}}}])
prepared("step sample", SMALL, LARGE, steps=[{"sample": {"rows": 100, "seed": 1}}])
prepared("lags and group means", SMALL, LARGE, derive={"before": "lag(y)", "usual": "mean(y, by=unit)"})
for format in ("csv", "dta", "xlsx"):
    prepared(f"export {format}", SMALL, 100_000 if format == "xlsx" else LARGE, export=[format])


@workload("simulation", SMALL, LARGE)
def simulation(project, n, seed):
    derive = {"x": "uniform(0, 10)", "y": "2 + x + normal(0, 1)", "k": "poisson(3)"}
    project.configure(datasets={"d": {"simulate": {"rows": n, "seed": seed}, "derive": derive}})
    return BUILD


def described(name, section, **entry):
    @workload(name, SMALL, 1_000_000)
    def prepare(project, n, seed):
        return configure(project, rows(n, seed), {"derive": {"t": "row_number()"}}, **{section: {"e": entry}})


described("summary by group", "summaries", dataset="d", columns=["x0", "x1", "y"], by="hit")
for kind, columns in {
    "scatter": {"x": "x0", "y": "y", "by": "hit"},
    "histogram": {"x": "y"},
    "box": {"x": "hit", "y": "y"},
    "line": {"x": "t", "y": "y"},
    "pairs": {"columns": ["x0", "x1", "y"]},
    "acf": {"x": "t", "y": "y"},
}.items():
    described(f"data figure {kind}", "figures", kind=kind, dataset="d", **columns)


@workload("students' variants", 10, 100)
def students(project, count, seed):
    each = {"for_each": {"student": f"1..{count}"}}
    own = {"from": "d", "steps": [{"sample": {"rows": 60, "seed": "${student}"}}], "export": ["csv"]}
    project.write("key.md", "{{ models.m_${student}.terms.x0.estimate }}\n\n{{ table m_${student} }}")
    sections = {
        "datasets": {"d": {"path": "d.parquet"}, "own": own | each},
        "models": {"m": {"dataset": "own_${student}", "formula": formula(2)} | each},
        "documents": [{"path": "key.md"} | each],
    }
    return configure(project, rows(1000, seed), **sections)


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


@workload("slides, checked after an edit", 10, 200)
def check_slides(project, count, seed):
    deck(project, count, seed)
    project.run("accept")
    project.edit("x0 < 1", "x0 < 0.9")
    project.build()
    return "regmill", "check"


@workload("slides, adopted", 10, 200)
def adoption(project, count, seed):
    grid(project, 100, seed)
    project.build()
    models = list(project.numbers["models"].values())
    slides = (models[index % 100] for index in range(count))
    line = "# A fit\n\nThe slope of x0 is {0[estimate]:.3f} (SE {0[se]:.3f}); R² is {1[r2]:.3f}, AIC {1[aic]:.1f}.\n"
    project.write("old.md", "\n".join(line.format(model["terms"]["x0"], model) for model in slides))
    return "regmill", "adopt", "old.md"


@workload("help", 1)
def usage(project, count, seed):
    return "regmill", "--help"

import pandas as pd
import pytest
from scipy import stats

from support import Project, Refused, sample

FRAME = sample().assign(
    b=lambda frame: frame.b.where(frame.index > 2),
    size=lambda frame: ["1.5 kg", "1_5_kg", None, "1.5 kg"] * 20,
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    summaries = {
        "two": {"columns": ["a", "b", "g"], "by": "hit"},
        "three": {"columns": ["y", "size"], "by": "g", "stats": ["median"], "digits": 1},
        "some": {"columns": ["y", "g"], "filter": "hit == 1"},
    }
    dataset = {"columns": {"g": {"levels": ["west", "south", "north"]}}}
    return Project(tmp_path_factory.mktemp("summaries")).configure(FRAME, dataset, summaries=summaries).compute()


def test_statistics_and_tests_are_those_of_scipy(built):
    two, three = (built.numbers["summaries"][name] for name in ("two", "three"))
    described = FRAME.b.describe().set_axis(["n", "mean", "sd", "min", "p25", "median", "p75", "max"])
    assert two["columns"]["b"] == pytest.approx(dict(described) | {"missing": 3})
    welch = stats.ttest_ind(FRAME.b[FRAME.hit == 1].dropna(), FRAME.b[FRAME.hit == 0].dropna(), equal_var=False)
    found = [two["difference"]["b"][key] for key in ("statistic", "p", "df", "low", "high")]
    assert found == pytest.approx([welch.statistic, welch.pvalue, welch.df, *welch.confidence_interval()])
    assert two["association"]["g"]["p"] == pytest.approx(stats.chi2_contingency(pd.crosstab(FRAME.g, FRAME.hit)).pvalue)
    assert two["correlations"]["a"]["b"] == pytest.approx(stats.pearsonr(FRAME.a[3:], FRAME.b[3:]).statistic)
    groups = [rows for _, rows in FRAME.groupby("g").y]
    assert three["anova"]["y"]["p"] == pytest.approx(stats.f_oneway(*groups, equal_var=False).pvalue)


def test_levels_keep_their_order_and_stay_apart(built):
    three = built.numbers["summaries"]["three"]
    assert list(three["groups"]) == ["west", "south", "north"]
    assert [(level["n"], level["share"]) for level in three["columns"]["size"]["levels"].values()] == [
        (40, 2 / 3),
        (20, 1 / 3),
    ]


def test_the_tables(built):
    def line(file, start):
        return next(
            text for text in built.read(f"results/summaries/{file}.txt").splitlines() if text.startswith(start)
        ).split()

    medians, counts = FRAME.groupby("g").y.median()[::-1], pd.crosstab(FRAME.g, FRAME.hit).loc["west"]
    assert line("three/table", "y: Median")[2:] == [f"{median:.1f}" for median in medians]
    assert line("two/crosstab", "g: west")[2:] == [*map(str, counts), str(counts.sum())]
    assert line("some/frequencies", "g ")[1:] == ["west", str(counts[1]), f"{counts[1] / FRAME.hit.sum():.1%}"]
    assert line("two/correlations", "b ")[1:] == [f"{FRAME.a.corr(FRAME.b):.2f}", "1.00"]
    assert line("two/table", "Missing")[2:] == ["b", "3."] and line("some/table", "Only")[3:] == ["hit", "==", "1."]


@pytest.mark.parametrize(
    ("summary", "message"),
    [
        ({"columns": "aa"}, "summaries.s.columns: there is no column 'aa'"),
        ({"columns": "a", "by": "y"}, "summaries.s.by: y has 79 values"),
        ({"columns": "a", "by": "hit", "filter": "hit == 1"}, "fewer than two groups"),
    ],
)
def test_mistakes_are_placed(project, summary, message):
    with pytest.raises(Refused, match=message):
        project.configure(sample(), summaries={"s": summary}).compute()

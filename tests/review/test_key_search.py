import pytest

from regmill.review.key_search import near_keys
from support import Project, sample


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    models = {"simple": {"formula": "y ~ income"}, "wider": {"formula": "y ~ income + b"}}
    frame = sample().rename(columns={"a": "income"})
    return Project(tmp_path_factory.mktemp("keys")).configure(frame, models=models).compute()


@pytest.mark.parametrize(
    ("wanted", "first"),
    [
        ("simple.r2", "models.simple.r2"),
        ("model.simpel.R2", "models.simple.r2"),
        ("wider.rsquared", "models.wider.r2"),
        ("models.wider.income.se", "models.wider.terms.income.se"),
        ("wider slope incme", "models.wider.terms.income.estimate"),
        ("{{ simple.breusch.pvalue | p }}", "models.simple.tests.breusch_pagan.p"),
        ("mean income", "datasets.d.columns.income.mean"),
    ],
)
def test_the_nearest_key_comes_first(built, wanted, first):
    assert near_keys(wanted, built.numbers)[0] == (first, built.number(first))


def test_show_lists_them_with_their_values(built):
    assert near_keys("zebra", built.numbers) == near_keys("..", built.numbers) == []
    assert f"  models.wider.aic  {built.number('models.wider.aic')}\n" in built.run("show", "aic", status=2)

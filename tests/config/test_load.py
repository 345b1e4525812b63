import pytest

from regmill.config.load import load_project
from regmill.config.text import decode
from regmill.problems import UsageError

DATA = "datasets:\n  d: {path: d.csv}\n"
PAIR = "comparisons: {c: {models: [a, b]}}\n"


def load(text):
    return load_project(DATA + text, "c.yaml").config


def test_every_mistake_comes_at_once_with_its_line_and_the_nearest_name():
    text = "models:\n  a: {formula: y ~ x, famly: logit}\n  b: {formula: y ~ x, family: logt}\n"
    text += "tables:\n  t: {models: [aa]}\n"
    with pytest.raises(UsageError) as raised:
        load(text)
    first, second, third = str(raised.value).splitlines()
    assert first.startswith("c.yaml:4: models.a.famly") and first.endswith("Did you mean 'family'?")
    assert second.startswith("c.yaml:5:") and "'logit'" in second
    assert third.startswith("c.yaml:7:") and "'a'" in third


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("models:\n  a: {formula: y ~ x}\n  a: {formula: y ~ z}", "c.yaml:5: duplicate key 'a'"),
        ("models:\n\ta: 1", "c.yaml:4: this is not valid YAML"),
        ("models: {../up: {formula: y ~ x}}", "cannot be a name"),
        ("results: ../elsewhere", "inside the project"),
        ("documents: [../a.md]", "inside the project"),
        ("claims: [{key: a, printed: 0.620}]", "put quotes"),
        (PAIR + "models: {a: {formula: y ~ x}, b: {formula: log(y) ~ x}}", "in outcome"),
        (PAIR + "models: {a: {formula: y ~ x}, b: {formula: y ~ x, weights: w}}", "in weights"),
        ("x: " + "[" * 100_000, "nest"),
        ("x: " + "[" * 70 + "]" * 70, "nest more than 60"),
        ("models: {a: {formula: y ~ " + "(" * 5000 + "x}}", "nest"),
        ("a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "values"),
        ("models: {a: {formula: 'y ~ x${i}${j}', for_each: {i: &r " + str([*range(999)]) + ", j: *r}}}", "20,000"),
        ("models: {a: {formula: y ~ " + " * ".join(f"x{i}" for i in range(40)) + "}}", "terms"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_refusals(text, words):
    with pytest.raises(UsageError, match=words):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        "models: {a: {formula: \"y ~ I(__import__('os').getcwd())\"}}",
        "models: {a: {formula: y ~ x.sum()}}",
        "models: {a: {formula: y ~ x, filter: 'open(x)'}}",
        "numbers: {a: {value: '[c for c in x]'}}",
        "claims: [{holds: 'eval(x)'}]",
        "results: !!python/object/apply:os.getcwd []",
        "__use_yte__: true",
        "  e: {path: e.csv, expect: [{type: expect_column_to_exist, row_condition: a, condition_parser: pandas}]}",
        "  e: {path: e.csv, expect: [{type: unexpected_rows_expectation}]}",
    ],
)
def test_no_config_can_run_code(text):
    with pytest.raises(UsageError):
        load(text)


def test_yaml_values_mean_what_they_say():
    text = "  e: {path: e.csv, columns: {c: {reference: NO}}}\n"
    text += "models: {a: {dataset: d, formula: y ~ x, penalty: {kind: ridge, lambda: 1e-3}}}"
    config = load(text)
    assert config.datasets["e"].columns["c"].reference == "NO" and config.models["a"].penalty.strength == 0.001


def test_pasted_no_break_spaces_are_spaces():
    assert load("models:\n\xa0\xa0a:\n\xa0\xa0\xa0\xa0formula:\xa0y\xa0~ x").models["a"].dataset == "d"


def test_a_grid_expands_and_can_be_named_whole():
    grid = "models:\n  m:\n    formula: y ~ ${x}\n    filter: t == ${year}\n"
    grid += "    for_each: {year: [2020, 2021], x: [a, b]}\n"
    config = load(grid + "defaults: {se: HC1}\ntables: {t: {models: m}}")
    assert config.tables["t"].models == ["m_2020_a", "m_2020_b", "m_2021_a", "m_2021_b"]
    last = config.models["m_2021_b"]
    assert (last.formula, last.filter, last.se) == ("y ~ b", "t == 2021", "HC1")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_windows_1252(encoding):
    text = "label: =1+1 @a #b [c] {e} ~f ^g *i* β≤\n"
    assert decode(text.encode(encoding)) == text
    assert decode("é €".encode("cp1252")) == "é €"

import ast
import re

import pytest

from regmill.config.estimators import ESTIMATORS
from regmill.config.load import load_project
from regmill.language.voice import BLANK, catalogue
from regmill.present.figures.scales import MULTIPLES
from regmill.present.tables import criteria, descriptive, evaluation, foot, selection
from regmill.problems import UsageError
from support import ROOT, sample


def phrases():
    """Each text that is given to a voice, outright or from a table of headings."""
    for file in (ROOT / "workflow/regmill").rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(file.read_text("utf-8"))) if isinstance(node, ast.Call)):
            name = ast.unparse(call.func)
            speaks = name.endswith("voice") or (name == "self" and file.name == "voice.py")
            given = (
                call.args[:1] if speaks else call.args[1:] if name.endswith(("voice.counted", "self.counted")) else []
            )
            yield from (one.value for one in given if isinstance(one, ast.Constant))
    for table in (criteria.CRITERIA, evaluation.NUMERIC, evaluation.BINARY, foot.STATISTICS):
        yield from (heading for heading, _ in table.values())
    for table in (descriptive.HEADINGS, foot.RATIOS, selection.METHODS):
        yield from table.values()
    yield from (text for texts in foot.TESTS.values() for text in texts)
    yield from (*selection.ACTIONS, *MULTIPLES, "Lasso", "Ridge", *(kind.label for kind in ESTIMATORS.values()))


def test_the_catalogue_has_every_phrase_and_no_other():
    assert set(phrases()) ^ set(catalogue()) == set()


def test_each_translation_has_the_same_blanks():
    for english, forms in catalogue().items():
        assert all(form and set(BLANK.findall(form)) == set(BLANK.findall(english)) for form in forms.values()), english


def test_no_word_of_a_table_or_figure_bypasses_the_catalogue(project):
    """Every phrase is replaced by a sign, so that any word left over is the data's own."""
    words = {phrase: " ".join(["§", *(f"{{{name}}}" for name in BLANK.findall(phrase))]) for phrase in catalogue()}
    own = {"tables": ["table", "anova", "tests", "influence", "simple_slopes"], "figure_formats": "svg"}
    models = {
        "m": {"formula": "y ~ a * b", "se": "HC3", "figures": ["diagnostics", "scatter", "squares"], **own},
        "n": {"formula": "y ~ a + g", "filter": "c > 2"},
    }
    project.configure(
        sample(),
        words=words,
        models=models,
        selections={"s": {"formula": "y ~ a + b", "stability": 5}},
        comparisons={"c": {"models": ["m", "n"]}},
        evaluations={"e": {"models": ["m"], "figure_formats": "svg"}},
        summaries={"u": {"columns": ["a", "b", "g"], "by": "hit"}},
    ).compute()
    texts = [file.read_text("utf-8") for file in project.root.glob("results/*/*/*.txt") if file.stem != "summary"]
    for file in project.root.glob("results/**/*.svg"):
        texts += re.findall("<!-- (.*) -->", file.read_text("utf-8"))
    assert len(texts) > 100
    assert set(re.findall("[A-Za-z]{3,}", " ".join(texts))) == {"north", "south", "west", "hit", "spare"}


def test_a_language_and_ones_own_words(project):
    sections = {"language": "fr", "words": {"R² ajusté": "R² corrigé", "n": "N"}, "tables": {"t": {"models": "m"}}}
    text = (
        project.configure(sample(), models={"m": {"formula": "y ~ a"}}, **sections)
        .compute()
        .read("results/tables/t/table.txt")
    )
    assert all(word in text for word in ("Constante", "R² corrigé", "\nN ", "Erreurs types entre parenthèses"))


@pytest.mark.parametrize(
    ("words", "message"), [("{Intercep: x}", "Did you mean 'Intercept'"), ("{Intercept: '{n}'}", "has no {n} to fill")]
)
def test_a_word_that_is_never_said_is_refused(words, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load_project(f"words: {words}", "config.yaml")


def test_words_translate_the_configs_own_labels(project):
    project.configure(
        sample(),
        {"columns": {"y": {"label": "Spending", "unit": "dollars"}, "a": {"label": "Income"}}},
        words={"Spending": "Dépenses", "dollars": "piastres", "Income": "Revenu", "Short": "Court"},
        models={"m": {"formula": "y ~ a", "label": "Short"}},
        tables={"t": {"models": "m"}},
    )
    text = project.compute().read("results/tables/t/table.txt")
    assert all(word in text for word in ("Dépenses (piastres)", "Revenu", "Court")) and "Income" not in text

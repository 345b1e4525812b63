"""A config in several files, and one entry for many students."""

import io

import docx
import pytest

from regmill.config.load import load_project
from regmill.problems import UsageError
from support import Refused, sample

DATA = "datasets:\n  d: {path: data/d.csv}\n"


def load(project, **files):
    for name, text in files.items():
        project.write(f"config/{name}.yaml", text)
    return load_project(files["config"], "config/config.yaml", str(project.root))


def test_included_files_are_merged_once_each(project):
    loaded = load(
        project,
        config="include: [week1.yaml, config/week2.yaml]\ndocuments: [all.md]\n",
        data=DATA,
        week1="include: data.yaml\nmodels:\n  a: {formula: y ~ a}\ndocuments: one.md\n",
        week2="include: [data.yaml, config.yaml]\ndefaults: {se: HC1}\nmodels:\n\n  b: {formula: y ~ b}\n",
    )
    assert list(loaded.config.models) == ["a", "b"] and loaded.config.documents == ["one.md", "all.md"]
    assert [file.path for file in loaded.included] == [f"config/{name}.yaml" for name in ("week1", "data", "week2")]
    assert loaded.place(("models", "b", "formula")) == "config/week2.yaml:5: models.b.formula"
    assert loaded.place(("documents", 1)).startswith("config/config.yaml:2")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("include: [week1.yaml]\n" + DATA, r"config.yaml:3: datasets.d is given in config/week1.yaml:3 too"),
        ("include: [week1.yaml]\naic: statsmodels\n", r"config.yaml:2: aic is given in config/week1.yaml:1 too"),
        ("include: [weak1.yaml]\n", r"config.yaml:1: include: there is no file .*Did you mean 'week1.yaml'"),
        ("include: [broken.yaml]\n", r"config/broken.yaml:2: models.m.formula"),
        (DATA + "numbers:\n  n: {key: a, for_each: {s: 1..3}}\n", r"4: numbers.n.for_each: \$\{s\} appears nowhere"),
        (
            "datasets:\n  d:\n    for_each: {s: 1..3}\n    path: ${s}\n    header: x\n",
            r"^[^\n]*:5: datasets.d_1.header[^\n]*$",
        ),
        ("datasets:\n  d: {path: '${s}', for_each: {s: 1..999999999}}\n", "past 20,000"),
        ("documents: [a_2.md, {path: a.md, for_each: {s: 1..3}}]\n", "two documents would be called a_2.md"),
    ],
)
def test_a_mistake_names_its_file_and_line(project, config, words):
    with pytest.raises(UsageError, match=words):
        load(project, config=config, week1="aic: r\n" + DATA, broken="models:\n  m: {formula: y}\n")


def test_each_student_gets_a_sample_a_fit_and_a_sheet(project):
    each, sheet, file = {"for_each": {"s": "1..3"}}, docx.Document(), io.BytesIO()
    paragraph = sheet.add_paragraph("Student $")
    paragraph.add_run("{s}: {{ slope_${")
    paragraph.add_run("s} }}").bold = True
    sheet.save(file)
    project.write("key.docx", file.getvalue())
    project.write("key.md", "Student ${s} owes ${fee}: {{ slope_${s} }}\n\n{{ table t_${s} }}\n")
    project.configure(
        sample(),
        datasets={
            "d": {"path": "data/d.csv"},
            "own": {"from": "d", "steps": [{"sample": {"rows": 30, "seed": "${s}"}}], **each},
            "pooled": {"from": "own_1", "steps": [{"stack": "own"}]},
        },
        models={"m": {"dataset": "own_${s}", "formula": "y ~ a", **each}},
        tables={"t": {"models": "m_${s}", **each}},
        numbers={"slope": {"key": "models.m_${s}.terms.a.estimate", "format": ".4f", **each}},
        documents=[{"path": "key.md", **each}, {"path": "key.docx", **each}],
        claims=[{"holds": "slope_${s} > 0", **each}],
    ).compute()
    slopes = [f"{project.number(f'models.m_{s}.terms.a.estimate'):.4f}" for s in (1, 2, 3)]
    assert len(set(slopes)) == 3 and project.number("datasets.pooled.rows") == 90
    for student, slope in enumerate(slopes, 1):
        assert project.read(f"results/documents/key_{student}.md").startswith(
            f"Student {student} owes ${{fee}}: {slope}"
        )
        filled = docx.Document(str(project.root / f"results/documents/key_{student}.docx"))
        assert filled.paragraphs[0].text == f"Student {student}: {slope}"
    project.write("key.md", "The same for all.\n")
    with pytest.raises(Refused, match="appears nowhere in the document"):
        project.compute()

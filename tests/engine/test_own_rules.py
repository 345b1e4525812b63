"""A user's own rules, before regmill's and after them, and the files that they make for `imports:`."""

import os
import sys

import pytest

from support import BIN, Refused, sample

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the rules are shell commands")
PATH = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
PREPARE = """
rule tidy:
    input: "raw.csv"
    output: "tidy.csv"
    shell: "cp {input} {output}; echo tidy >> runs; echo chatter"

rule prepare:
    input: "tidy.csv"
    output: "data/d.csv"
    shell: "sh cut.sh {input} > {output}; echo prepare >> runs"
"""


def start(project, rules, **sections):
    models = {"one": {"formula": "y ~ a"}, "two": {"formula": "y ~ b"}}
    project.configure(models=models, **sections).run("init")
    project.write("Snakefile", project.read("Snakefile") + rules)


def runs(project):
    found = project.read("runs").split() if project.has("runs") else []
    project.write("runs", "")
    return found


def test_a_rule_that_makes_the_data_is_judged_by_content(project):
    start(project, PREPARE)
    project.write("raw.csv", sample(60).to_csv(index=False))
    project.write("cut.sh", 'head -51 "$1"')
    assert ("rule", "prepare") in project.build() and project.number("models.one.n") == 50
    assert runs(project) == ["tidy", "prepare"]

    (project.root / "raw.csv").touch()
    project.edit("y ~ b", "y ~ c")
    project.write("Snakefile", project.read("Snakefile") + "\n# a comment\n")
    assert [name for stage, name in project.build() if stage in ("fit", "rule")] == ["two"] and not runs(project)

    project.write("cut.sh", 'head -41 "$1"')
    os.utime(project.root / "cut.sh", (0, 0))
    assert project.build()["rule", "prepare"] == "cut.sh changed" and runs(project) == ["prepare"]
    assert project.number("models.one.n") == 40

    project.write("raw.csv", sample(30).to_csv(index=False))
    os.utime(project.root / "raw.csv", (0, 0))
    project.run("--cores", "2", program="snakemake", env=PATH)
    assert project.number("models.one.n") == 30 and runs(project) == ["tidy", "prepare"]
    assert project.build() == {} and not runs(project)

    project.edit("cp {input} {output};", "false;", "Snakefile")
    assert "your rule prepare, tidy did not make it again" in project.run("build", status=1)
    assert not project.has("results/models")


def test_a_snakefile_that_does_not_include_the_rules_is_used_too_and_its_mistakes_are_told(project):
    project.configure(models={"one": {"formula": "y ~ a"}})
    project.write("raw.csv", sample(60).to_csv(index=False))
    project.write("cut.sh", 'cat "$1"')
    project.write("Snakefile", PREPARE)
    project.build()
    assert project.number("models.one.n") == 60
    (project.root / "raw.csv").unlink()
    assert "its rule's input raw.csv is missing" in project.run("build")
    project.write("Snakefile", "rule broken\n")
    assert "Snakefile" in project.run("build", status=1) and project.has("results/models")
    project.write("cut.sh", 'head "$1"')
    assert "may be out of date" in project.run("build", status=1) and not project.has("results/models")


def test_a_result_goes_through_a_rule_and_back_onto_a_slide(project):
    rule = """
rule count:
    input: "results/models/one/coefficients.csv"
    output: "made/count.json"
    shell: "printf '{{\\"lines\\": %s}}' $(wc -l < {input}) > {output}; echo count >> runs"
"""
    start(project, rule, imports={"count": "made/count.json"}, documents=["deck.md"])
    project.data(sample())
    project.write("deck.md", "{{ imports.count.lines }} lines")
    project.run("accept")
    assert project.read("results/documents/deck.md") == "3 lines" and runs(project) == ["count"]
    project.edit("y ~ b", "y ~ c")
    project.build()
    assert not runs(project)
    project.edit("y ~ a", "y ~ a + b")
    assert "deck.md" in project.run("check", status=1)
    assert project.read("results/documents/deck.md") == "4 lines" and runs(project) == ["count"]


@pytest.mark.parametrize(("old", "new"), [("y ~ b", "y ~ log(b - 5)"), ("y ~ b", "y ~ typo"), ('"two"', '"other"')])
def test_what_a_rule_made_of_a_result_goes_when_that_result_does(project, old, new):
    rule = """
rule size:
    input: "results/models/two/coefficients.csv"
    output: "size.json"
    run: print('{"lines": %d}' % len(open(input[0]).readlines()), file=open(output[0], "w"), flush=True)
"""
    project.data(sample())
    project.write("d.md", "{{ imports.size.lines }}")
    start(project, rule, imports={"size": "size.json"}, documents=["d.md"])
    project.build()
    project.edit(old, new)
    for _ in range(2):
        assert "size.json is out of date" in project.run("build", status=1)
        assert not project.has("results/documents/d.md") and not project.has("results/imports")
    project.edit(new, old)
    project.build()
    assert project.read("results/documents/d.md") == "3"


def test_a_rule_that_reads_an_export_is_not_run_for_a_new_number_format(project):
    rule = 'rule rows:\n    input: "results/datasets/d/data.csv"\n    output: "made/rows.csv"\n'
    start(
        project, rule + '    shell: "head -3 {input} > {output}; echo rows >> runs"', imports={"rows": "made/rows.csv"}
    )
    project.data(sample())
    project.edit('"path"', '"export": ["csv"], "path"')
    project.build()
    project.edit('"datasets"', '"decimal": ",", "datasets"')
    assert ("table", "d") in project.build() and runs(project) == ["rows"]


def test_imported_numbers_tables_and_figures_reach_a_document(project):
    imports = {"cox": "made/cox.json", "risks": "made/risks.csv", "curve": "made/curve.svg"}
    project.configure(sample(), imports=imports, documents=["deck.md"], decimal=",")
    project.write("made/cox.json", '{"age": {"hazard.ratio": [1.234], "ci": [1.1, 1.4]}, "ties": "Efron"}')
    project.write("made/risks.csv", '\ufeffGroup,Risk\r\n"<b>old</b>, frail",0.50\r\n')
    project.write("made/curve.svg", "<svg/>")
    numbers = "{{ imports.cox.age.hazard_ratio | .2f }} {{ imports.cox.age.ci.2 | .1f }} {{ imports.cox.ties }}"
    project.write("deck.md", numbers + "\n\n{{ table risks }}\n\n{{ figure curve }}\n")
    deck = project.compute().read("results/documents/deck.md")
    assert deck.startswith("1,23 1,4 Efron") and "0,50" in deck and "<b>" not in deck
    assert "imports/curve/figures/figure.svg" in deck and project.has("results/imports/curve/figures/figure.svg")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.json", '{"x": NaN}', "Write null"),
        ("a.json", "[1]", "must hold names and values"),
        ("a.json", '{"a.b": 1, "a_b": 2}', "differ only in"),
        ("a.json", '{"a":' * 80 + "1" + "}" * 80, "nests more than 60"),
        ("a.csv", "a;b\n1;2\n", "with commas between"),
        ("a.csv", "a,b\n1,2,3\n", "row 2 of a.csv has 3 cells"),
    ],
)
def test_an_import_that_cannot_be_read_says_why(project, name, content, said):
    project.configure(sample(), imports={"mine": name}).write(name, content)
    with pytest.raises(Refused, match=f"imports.mine: .*{said}"):
        project.compute()

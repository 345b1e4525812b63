import pytest

from regmill.privacy import withheld
from regmill.review.ci_files import job_summary, junit
from regmill.review.finding import Finding
from reviewing import LOCK, accept, check
from support import sample, serving

SECTIONS = {
    "models": {
        "m": {"formula": "y ~ a", "rows": {"boss": "name == 'Person7'"}, "groups": "team"},
        "dummies": {"formula": "y ~ a + firm"},
    },
    "summaries": {
        "people": {"columns": ["y", "name", "rank"], "by": "g"},
        "ranks": {"columns": ["y"], "by": "rank"},
    },
    "numbers": {"top": {"key": "datasets.d.columns.y.max"}, "gap": {"value": "top - datasets.d.columns.y.mean"}},
    "documents": ["deck.md"],
}


def staff(top, row=7):
    frame = sample(90)
    frame.loc[row, "y"] = top
    rows = range(len(frame))
    frame["rank"] = ["Chief" if i == row else "Clerk" for i in rows]
    return frame.assign(
        name=[f"Person{i}" for i in rows], team=[f"Team{i % 4}" for i in rows], firm=[f"Firm{i % 30}" for i in rows]
    )


@pytest.fixture
def payroll(project):
    project.write("deck.md", "{{ models.m.r2 }}")
    return project.configure(staff(187654), {"id": "name"}, **SECTIONS)


def test_the_lock_file_holds_no_name_and_no_cell(payroll):
    lock = accept(payroll).read(LOCK)
    assert payroll.number("models.m.influence.cooks_max_row") == "Person7"
    assert [word for word in ("Person", "Team", "Firm", "Chief", "187654", '"gap"', '"min"') if word in lock] == []
    assert '"cooks_max"' in lock and '"estimate"' in lock


def test_what_a_document_shows_is_guarded_though_it_is_a_name(payroll):
    payroll.write("deck.md", "{{ models.m.influence.cooks_max_row }}")
    accept(payroll).data(staff(187654, row=9))
    assert "Person7 → Person9" in check(payroll, withheld)


def test_claims_about_rows_are_withheld_from_ci(payroll):
    claims = [
        {"key": "top", "printed": "123456"},
        {"holds": "models.m.influence.cooks_max_row == 'Person8'"},
        {"key": "models.m.n", "printed": "91"},
    ]
    payroll.configure(None, {"id": "name"}, **SECTIONS, claims=claims)
    marked = check(payroll, str)
    assert "Person7" in marked and "187654" in marked
    findings = [Finding("claims", marked, marked)]
    for text in (junit(findings).decode(), job_summary(findings, [marked])):
        assert "but is 90" in text and not any(word in text for word in ("Person", "187654", "123456"))
    assert "Person" not in payroll.run("check", status=1, env={"CI": "true"})


def test_a_token_stays_out_of_the_lock_file(project):
    with serving(sample().to_csv(index=False).encode(), lambda: None) as source:
        source["url"] += "&token=MADEUP123"
        accept(project.configure(datasets={"d": source}, models={"m": {"formula": "y ~ a"}}))
    assert "MADEUP123" not in project.read(LOCK) and "127.0.0.1" not in project.read(LOCK)

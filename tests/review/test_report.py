"""The report's jobs, in Chromium."""

import http.client
import re
import shutil
import subprocess
from urllib.parse import unquote, urlsplit

import pytest

from regmill.cli.report_server import ReportServer
from reviewing import accept
from support import Project, Refused, needs, sample, wait_for

pytestmark = needs("chromium")
playwright = pytest.importorskip("playwright.sync_api")
LABEL = '</script><img src=x onerror="document.title=1">'
MODELS = {
    "m": {"formula": "y ~ a + b", "figures": ["scatter"], "label": LABEL},
    "curved": {"formula": "I(y**6) ~ a"},
    "grid": {"formula": "y ~ ${x}", "for_each": {"x": ["a", "b", "c", "spare"]}},
}
SECTIONS = {
    "models": MODELS,
    "tables": {"pair": {"models": ["m", "grid_a"]}},
    "numbers": {"slope": {"key": "models.m.terms.a.estimate", "format": ".2f"}},
    "documents": ["deck.md"],
}


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Accepted, and then edited: a slide changed, one model fails, and rows fail an expectation."""
    project = Project(tmp_path_factory.mktemp("report") / "a course #1")
    project.write("deck.md", "# The slope\n\n{{ slope }}")
    project.write("late.md", "{{ table blocked }}")
    accept(project.configure(sample(), **SECTIONS))
    limit = {"type": "expect_column_values_to_be_between", "column": "c", "max_value": 5, "severity": "warning"}
    sections = SECTIONS | {
        "models": MODELS | {"broken": {"formula": "y ~ aa"}},
        "tables": SECTIONS["tables"] | {"blocked": {"models": ["m", "broken"]}},
        "documents": ["deck.md", "late.md"],
        "claims": [{"key": "models.m.n", "printed": "80"}],
    }
    with pytest.raises(Refused):
        project.configure(None, {"filter": "b > 3", "expect": [limit]}, **sections).compute()
    return project


@pytest.fixture
def visit(browser, built):
    contexts, errors = [], []

    def opened(fragment="", address=None, **options):
        options = {"viewport": {"width": 1280, "height": 800}, "offline": not address} | options
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.goto(address or (built.root / "results/report/index.html").as_uri() + fragment)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []


def copied(page, act):
    page.evaluate("document.getElementById('toast').textContent = ''")
    act()
    page.get_by_text("Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def listed(page):
    return page.locator("#lineup tbody tr:visible th").all_inner_texts()


def test_the_first_screen_has_failures_changes_and_alarms(visit, built):
    page = visit()
    failures, changes = page.locator("#build").inner_text(), page.locator("#changes").inner_text()
    assert "there is no column 'aa'" in failures and "It blocks blocked, late.md" in failures
    assert "2 failures" in failures and "models.m.n is printed as 80, but is" in failures
    assert "deck.md: The slope" in changes and f"→ {built.number('numbers.slope'):.2f}" in changes
    assert page.locator("#lineup mark").first.bounding_box()["y"] < 800 and "regmill report" in page.title()
    page.locator("#build").get_by_role("link", name="blocked").click()
    assert "It is blocked, as models.broken failed" in page.locator("details[open]").inner_text()


def test_models_are_searched_sorted_and_filtered(visit, built):
    page, models = visit(), built.numbers["models"]
    page.get_by_role("button", name="R²").click()
    assert listed(page) == [*sorted(models, key=lambda name: models[name]["r2"]), "broken"]
    alarm = models["curved"]["alarms"][0]
    page.locator(f"[data-alarm={alarm}]").click()
    assert set(listed(page)) == {name for name in models if alarm in models[name]["alarms"]} != set(models)
    page.locator(f"[data-alarm={alarm}]").click()
    page.keyboard.press("/")
    page.keyboard.type("grid spare")
    assert listed(page) == ["grid_spare"] and page.locator("details:visible").count() == 1


def test_a_click_or_a_key_copies_a_placeholder_that_prints_what_was_clicked(visit, built):
    page = visit("#models.m")
    entry = page.locator("[id='models.m']")
    error = entry.locator(".summary tbody tr").nth(1).locator("td").nth(2).locator("button")
    assert re.fullmatch(r"\{\{ models.m.terms.a.se \| \.\df \}\}", placeholder := copied(page, error.click))
    assert f"{built.number('models.m.terms.a.se'):{placeholder.split()[3]}}" == error.inner_text()
    assert copied(page, entry.locator("img").click) == "{{ figure m scatter }}"
    assert entry.locator("img").evaluate("image => image.naturalWidth") > 0
    assert copied(page, entry.locator(".summary th").nth(1).click) == "{{ table m }}"
    entry.get_by_text("Every number").press("Enter")
    assert copied(page, lambda: entry.locator("[data-copy='models.m.k']").press("Enter")) == "{{ models.m.k }}"
    page = visit("#tables.pair")
    rows = page.locator("[id='tables.pair'] tr", has_text=re.compile(r"^n\d")).locator("button")
    assert copied(page, rows.nth(1).click) == "{{ models.grid_a.n }}"


def test_every_file_is_linked_and_every_failing_row_is_listed(visit, built):
    page, frame = visit("#datasets.d"), sample()
    links = page.locator("a").evaluate_all("links => links.map(link => link.href)")
    files = {unquote(urlsplit(link).path).partition("/results/")[2] for link in links}
    assert files == {name for name in built.results() if not name.startswith(".")}
    entry = page.locator("[id='datasets.d']")
    assert entry.locator(".grid tr").count() - 1 == (frame.c > 5).sum() > 20
    assert f"80 rows, which the expectations see; the filter keeps {(frame.b > 3).sum()}" in entry.inner_text()
    assert LABEL in page.locator("[id='models.m'] > summary").inner_text()


def test_on_a_phone_in_the_dark(visit):
    page = visit("#models.m", viewport={"width": 360, "height": 640}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 28)"


@needs("pdftotext")
def test_it_prints_whole_though_closed_and_filtered(visit, tmp_path):
    page = visit()
    page.fill("#search", "curved")
    pdf = page.pdf(path=tmp_path / "report.pdf")
    text = subprocess.run(["pdftotext", tmp_path / "report.pdf", "-"], capture_output=True, text=True).stdout
    assert text.count("Least squares on") == 6 and "Failing rows" in text and b"/Subtype /Image" in pdf


def test_under_watch_it_reloads_and_keeps_its_place(visit, project):
    with open(project.root / "log", "w") as log:
        watcher = project.configure(sample(), models={"grid": MODELS["grid"]}).start("watch", stdout=log, stderr=log)
    try:
        wait_for(lambda: "Watching" in project.read("log"))
        page = visit(address=re.search(r"http://127\.0\.0\.1:\S+", project.read("log"))[0])
        page.locator("#lineup").get_by_role("link", name="grid_b").click()
        page.evaluate("scrollBy(0, 70)")
        entry = page.locator("[id='models.grid_b']")
        top = entry.bounding_box()["y"]
        project.configure(sample(60), models={"first": {"formula": "y ~ g"}, "grid": MODELS["grid"]})
        page.wait_for_function("document.getElementById('models.first') && document.readyState === 'complete'")
        assert "on 60 rows" in entry.inner_text() and entry.bounding_box()["y"] == pytest.approx(top, abs=2)
        project.edit("y ~ g", "y ~ g +")
        page.get_by_text("This is the last build that ran").wait_for()
    finally:
        watcher.terminate()
        watcher.wait()


def test_the_server_gives_only_results_and_only_to_this_machine(built):
    with ReportServer() as server:
        server.announce(str(built.root / "results"))

        def status(path, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

        assert server.server_address[0] == "127.0.0.1"
        assert [status(path) for path in ("/numbers.json", "/../data/d.csv", "/models/")] == [200, 404, 404]
        assert status("/numbers.json", Host="another.example") == 403
        server.shutdown()


def test_spacing_and_prose_do_not_change_it(project):
    project.write("deck.md", "{{ models.m.n }}")
    accept(project.configure(sample(), models={"m": {"formula": "y ~ a + b"}}, documents=["deck.md"])).compute()
    project.edit("y ~ a + b", "y~a+b")
    project.write("deck.md", "Other words\n\n{{ models.m.n }}")
    assert set(project.build()) == {("render", "deck.md")}


def test_a_partial_build_leaves_a_report_that_says_so(project):
    project.configure(sample(), models={"grid": MODELS["grid"]}).compute().data(sample(60))
    project.run("build", "grid_a")
    page = project.read("results/report/index.html")
    assert "Partly built" in page and "on 60 rows" in page and "on 80 rows" not in page

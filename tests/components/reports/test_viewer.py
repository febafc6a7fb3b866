"""report.html in headless Chromium, from disk and inside MLflow's UI."""

import shutil
import socket
import subprocess
import sys
import time
import urllib.request

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from components.records import Step, Trace
from components.templates.rsat import Rsat
from tests.support.project import write_jsonl
from tests.support.reports import build_ledger_prediction, run_report

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><b>Lima</b>"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield browser.new_page(viewport={"width": 1500, "height": 900})
        browser.close()


def run_scoring(project, question_count):
    table = {"headers": ["Country", "Capital"], "rows": [["Peru", "Lima"], ["Chile", MARKUP]]}
    question = {"question": "What is the capital of Peru?", "table": table, "answer": "Lima"}
    honest = Step("The Capital of Peru is Lima.", [(0, 0), (0, 1)])
    parroting = Step(f"Capital is {MARKUP}", [(1, 1)])
    outputs = [
        Rsat().target(Trace([s], a))
        for s, a in ((honest, "Lima"), (parroting, "Lima"), (honest, "Peru"))
    ]
    outputs.append(MARKUP)
    write_jsonl(
        project.directory / "q.jsonl", [{"id": f"q{n}", **question} for n in range(question_count)]
    )
    write_jsonl(
        project.directory / "p.jsonl",
        [
            {"id": f"q{n}", "method": method, "output": outputs[n % 4 if method == "mixed" else 0]}
            for method in ("honest", "mixed")
            for n in range(question_count)
        ],
    )
    return project.run(
        "+exp=score",
        "data=file",
        "data.path=q.jsonl",
        "predictions=p.jsonl",
        "nli.name=${oc.env:TINY_NLI}",
    )


def check_viewer(view, question_count):
    expect(view.locator("#count")).to_have_text(
        f"{question_count} of {question_count} questions", timeout=90_000
    )
    expect(view.locator("article h3")).to_have_text(["honest · right", "mixed · right"])
    view.locator(".step").first.click()
    expect(view.locator(".highlighted")).to_have_text(["Peru", "Lima"])
    for name, verdict in (
        ("wrong", "wrong"),
        ("unparsed", "broken format"),
        ("ungrounded", "right"),
    ):
        view.locator("#filter").select_option(name)
        expect(view.locator("#count")).to_have_text(
            f"{question_count // 4} of {question_count} questions"
        )
        expect(view.locator("article h3").last).to_have_text(f"mixed · {verdict}")
    view.locator(".step").last.click()
    expect(view.locator(".highlighted")).to_have_text([MARKUP])
    expect(view.locator("article").last.locator(".scores")).to_contain_text("grounding")
    expect(view.locator("img")).to_have_count(0)


def test_viewer_filters_pages_and_escapes_markup(project, page):
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((run_scoring(project, 120) / "report.html").as_uri())
    expect(page.locator("#list button")).to_have_count(101)  # one page, and "Show more"
    check_viewer(page, 120)
    assert (errors, len(requests), page.title()) == ([], 1, "Footnote: evidence")


def test_viewer_works_inside_mlflow(project, page):
    run_scoring(project, 8)
    run = project.list_runs()[0].info
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{(port := probe.getsockname()[1])}"
    command = [sys.executable, "-m", "mlflow", "ui", "--port", str(port), "--workers", "1"]
    project.monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    server = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(240):
            try:
                urllib.request.urlopen(f"{url}/health")
                break
            except OSError:
                time.sleep(0.5)
        page.route(lambda address: address.startswith("https:"), lambda route: route.abort())
        page.goto(
            f"{url}/#/experiments/{run.experiment_id}/runs/{run.run_id}/artifacts/report.html"
        )
        view = page.frame_locator("iframe.mlflow-html-iframe")
        check_viewer(view, 8)
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def test_long_table_shows_cited_rows_query_and_status(tmp_path, page):
    example, prediction = build_ledger_prediction()
    page.goto((run_report(tmp_path, [example], [prediction]) / "report.html").as_uri())
    expect(page.locator(".query")).to_have_text(prediction.trace.query)
    expect(page.locator(".badge.verified")).to_have_text("verified")
    expect(page.locator(".step")).to_contain_text("50 rows shown above and 1,950 more rows")
    expect(page.locator(".omitted")).to_have_text("and 4,940 more rows")
    expect(page.locator("article")).to_contain_text("Answer: 2000 · confidence 0.75")
    page.locator(".step").click()
    expect(page.locator(".highlighted")).to_have_text(["Refunded"] * 50)

import shutil

import pytest
from playwright.sync_api import sync_playwright

from conformance.report import write_reports
from conformance.results import (
    Benchmark,
    Cause,
    Check,
    Claim,
    Drift,
    Finding,
    Parameter,
    Results,
    Rule,
    Subject,
)

OLD, NEW = "xgboost 3.2.0", "xgboost 3.4.1"
GAIN = r"\mathrm{gain} = S_L + S_R - S \qquad S = \frac{T_\alpha(G)^2}{H + \lambda}"


def two_level_tree(name, threshold):
    def node(id, label, left=None, right=None):
        return {"id": id, "left": left, "right": right, "label": label, "default_left": True, "cover": 4.0}

    splits = [node(0, f"{name} < 4.5", 1, 2), node(1, "leaf -3.6"), node(2, f"{name} < {threshold}", 3, 4)]
    return [*splits, node(3, "leaf -0.375"), node(4, "leaf 4.6875")]


@pytest.fixture
def results_with():
    """Results that fill every field, with `text` wherever a name or a sentence can come from outside."""

    def build(text="study", command="check"):
        new = Finding(
            "split.gain",
            f"The gain of {text} is too high.",
            tree=3,
            node=2,
            expected=750.0,
            observed=950.0,
            bound=1e-4,
            subject=NEW,
            cause=text,
            params={text: text, "alpha": 10},
            table={text: [1.0, float("nan")], "label": [35, text]},
            expected_tree=two_level_tree(text, 5.5),
            observed_tree=two_level_tree(text, 6),
            reproducer=f"print({text!r})\n",
        )
        known = Finding("leaf.value", "A light leaf is 0.", "light-leaf", subject=OLD, kind="defect")
        known.upstream = "https://github.com/dmlc/xgboost/pull/12322"
        return Results(
            command,
            "differs",
            f"The gain of {text} differs on {NEW}.",
            {"profile": "quick", "inputs": {text: text}},
            [Subject(OLD, "3.2.0", {text: text}, [text]), Subject(NEW, "3.4.1")],
            [
                Rule("split.gain", "splits", text, "The rise in score, with no `gamma`.", GAIN, text),
                Rule("leaf.value", "leaves", "The value of a leaf", text, r"\eta w \text{ if <b>a</b>}"),
                Rule("dart.weights", "dropout", "The weights of trees", ""),
            ],
            [
                Check("split.gain", OLD, "agrees", 40, 0.25),
                Check("split.gain", NEW, "new discrepancy", 40, float("inf")),
                Check("leaf.value", OLD, "known discrepancy", 40),
                Check("leaf.value", NEW, "agrees", 40, 0.02),
                Check("dart.weights", OLD, "crashed", detail=text),
                Check("dart.weights", NEW, "not checked", detail="It draws other random numbers."),
            ],
            [new, known],
            [Cause("gain-omits-l1", text), Cause(None, "No quirk explains the rest.")],
            [Claim("half", text, text, {OLD: True, NEW: False}, {NEW: text})],
            [Parameter("alpha", "modelled", "split.gain"), Parameter(text, "out of scope", text)],
            [Benchmark(text, 20_000, 2.9), Benchmark(text, 1_000_000, 1.4)],
            Drift(
                8,
                5,
                [(0.0, 0.0), (0.5, 0.2), (1.0, 1.3)],
                text,
                {OLD: [13.9, 11.3], NEW: [13.9, float("nan")]},
            ),
        )

    return build


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the report of some results. The test fails on any error, dialog or request for another file."""
    address, complaints, pages = (tmp_path / "index.html").as_uri(), [], []

    def open_(results, anchor="", **options):
        write_reports(results, tmp_path)
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(address) or complaints.append(request.url))
        page.goto(address + anchor)
        return page

    yield open_
    for page in pages:
        page.close()
    assert not complaints

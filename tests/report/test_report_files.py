import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

import conformance.report
from conformance.report import REPORT_FILES, drawn_tree, print_summary, read_results, write_reports
from conformance.report.formulas import typeset
from conformance.report.tree_layout import BOX_WIDTH, lay_out
from conformance.results import Results
from conformance.rules import catalogue
from refimpl.errors import InputError
from refimpl.model import Tree


def test_results_are_strict_json_with_the_fixed_fields(results_with, tmp_path):
    results = results_with()
    results.findings[0].expected = np.array([0.5, np.inf], np.float32)
    results.findings[0].tree = np.int64(3)
    write_reports(results, tmp_path)
    document = json.loads((tmp_path / "results.json").read_text(), parse_constant=pytest.fail)
    assert (document["format"], document["verdict"]) == (1, "differs")
    assert document["causes"][0] == {"quirk": "gain-omits-l1", "summary": "study"}
    fixed = {"rule": "split.gain", "known": None, "tree": 3, "node": 2, "expected": [0.5, "Infinity"]}
    assert {name: document["findings"][0][name] for name in fixed} == fixed


def test_every_file_can_be_rendered_again_from_results_json(results_with, tmp_path):
    write_reports(results_with(), tmp_path / "first")
    write_reports(read_results(tmp_path / "first/results.json"), tmp_path / "second")
    for name in REPORT_FILES:
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"complete"', '"other"'), "no end marker"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 1"),
        (lambda text: text.replace('"verdict": "differs"', '"verdict": "fine"'), "verdict"),
    ],
)
def test_damaged_results_are_rejected(results_with, tmp_path, damage, message):
    write_reports(results_with(), tmp_path)
    path = tmp_path / "results.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        read_results(path)


def test_an_interrupted_run_keeps_the_previous_reports(results_with, tmp_path, monkeypatch):
    def interrupt(results):
        raise KeyboardInterrupt

    write_reports(results_with(), tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setitem(conformance.report._RENDERERS, "summary.md", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_reports(results_with("other"), tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_junit_passes_only_what_agrees(results_with, tmp_path):
    write_reports(results_with("<a>\x00\x1b&\ud800"), tmp_path)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    tags = [[child.tag for child in case] for case in root.iter("testcase")]
    assert tags == [["failure"], [], ["skipped"], ["error"], ["failure"], [], ["skipped"]]
    assert [root.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["7", "2", "1", "2"]


def test_an_undecided_run_is_no_pass_in_junit(tmp_path):
    write_reports(Results("audit", "undecided", "No parameters."), tmp_path)
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"


def test_names_stay_text_in_markdown_and_the_terminal(results_with, tmp_path, capsys):
    results = results_with("![x](y) <img> *a* [red]|\n# b\x1b[2J")
    write_reports(results, tmp_path)
    page = MarkdownIt("gfm-like", {"linkify": False}).render((tmp_path / "summary.md").read_text("utf-8"))
    assert "![x](y) &lt;img&gt; *a* [red]| # b" in page
    assert not any(tag in page for tag in ("<img", "<em>", "<h1>"))
    print_summary(results)
    assert "[red]|\n# b\\x1b[2J" in capsys.readouterr().out


def test_the_page_stays_under_5_mb(results_with, tmp_path):
    results = results_with()
    results.findings = [replace(results.findings[0], reproducer="x" * 50_000)] * 120
    write_reports(results, tmp_path)
    assert (tmp_path / "index.html").stat().st_size < 5_000_000
    assert "45 more findings are in" in (tmp_path / "index.html").read_text("utf-8")
    assert len(read_results(tmp_path / "results.json").findings) == 120


def test_no_formula_is_left_as_latex():
    assert [rule.id for rule in catalogue().values() if "\\" in "".join(typeset(rule.formula))] == []


def test_equations_are_split_only_at_the_top_level():
    assert len(typeset(r"a = \begin{cases} 1 \\ 2 \end{cases} \\ b = {1 \quad 2} \qquad c")) == 3


@pytest.mark.parametrize("focus", [None, 0, 11, 62])
def test_a_large_tree_is_drawn_along_the_path_to_its_focus(focus):
    ids = np.arange(63)
    left, ones = np.where(ids < 31, 2 * ids + 1, -1), np.ones((63, 1), np.float32)
    right, parent, no = np.where(left < 0, -1, left + 1), (ids - 1) // 2, np.zeros(63, bool)
    tree = Tree(left, right, parent, ids % 2, ones[:, 0], no, ones, ones, None, None, no)
    layout = lay_out(drawn_tree(tree, ["a", "b"], focus))
    assert (focus or 0) in [box.node["id"] for box in layout.boxes]
    assert len(layout.boxes) <= 11
    for box, following in zip(layout.boxes, layout.boxes[1:], strict=False):
        assert BOX_WIDTH / 2 <= box.x <= layout.width - BOX_WIDTH / 2
        assert following.y > box.y or following.x - box.x >= BOX_WIDTH

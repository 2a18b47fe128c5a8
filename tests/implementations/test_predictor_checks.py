"""The checks of a predictor pass a right one, and say how each wrong one is wrong."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from conformance.findings import Discrepancy
from conformance.implementations import aimed_rows as aims
from conformance.implementations.predictor import Predictor, command_for
from conformance.judge import Judge
from conformance.suite import test_predictors as checks
from refimpl.errors import InputError
from refimpl.model_file import read_model

POISSON = {"objective": "count:poisson"}


@pytest.fixture(scope="module")
def subject():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(Path(__file__).parent)
        with Predictor(command_for("miniatures:right"), sys.executable) as opened:
            yield opened


def check(subject, name, settings, rows=checks.ORDINARY):
    """The predictor is replaced, and the xgboost behind it is kept."""
    subject.close()
    subject.command = command_for(f"miniatures:{name}")
    checks.check_kind(Judge(subject, "predictor.sum"), "m", settings, rows, np.random.default_rng(0))


def fault(*arguments):
    with pytest.raises(Discrepancy) as caught:
        check(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("name", "settings", "rows", "cause"),
    [
        ("no_link", POISSON, checks.ORDINARY, "the link is missing"),
        ("no_dart_weights", checks.DART, checks.ORDINARY, "DART's tree weights are ignored"),
        ("no_intercept", {}, checks.ORDINARY, "the intercept is dropped"),
        ("missing_left", {}, checks.MISSING, "a missing value always goes left"),
        ("missing_as_zero", {}, checks.MISSING, "a missing value is read as 0"),
        (
            "less_or_equal",
            {},
            checks.THRESHOLDS,
            "a value equal to the threshold goes left (<= in place of <)",
        ),
        ("less_by_a_step", {}, checks.THRESHOLDS, None),
        ("one_word_of_codes", checks.CATEGORIES["partition"], checks.UNSEEN, None),
        ("slightly_off", {}, checks.ORDINARY, None),
        ("not_a_number", {}, checks.ORDINARY, None),
    ],
)
def test_a_wrong_predictor_is_caught_and_its_cause_named(subject, name, settings, rows, cause):
    found = fault(subject, name, settings, rows)
    assert (found.outcome, found.finding().cause) == ("new discrepancy", cause)
    assert "silently wrong" in found.summary
    if rows is not checks.ORDINARY:
        check(subject, name, settings)  # only the aimed rows find it


@pytest.mark.parametrize(
    ("name", "outcome", "words"),
    [
        ("refuses_dart", "refused", "no dropout here"),
        ("crashes_on_dart", "crashed", "status 9"),
        ("loses_a_row", "crashed", "breaks the protocol"),
    ],
)
def test_no_answer_is_kept_apart_from_a_wrong_one(subject, name, outcome, words):
    found = fault(subject, name, checks.DART)
    assert found.outcome == outcome
    assert words in found.summary


def test_the_reproducer_prints_the_expected_score(subject):
    finding = fault(subject, "no_link", POISSON).finding()
    printed = subprocess.run(
        [sys.executable, "-c", finding.reproducer], capture_output=True, text=True
    ).stdout
    assert float(printed.split("[")[1].split("]")[0]) == pytest.approx(finding.expected)


def test_every_threshold_gets_its_three_rows(subject):
    case = checks.case_of(np.random.default_rng(0), **checks.PLAIN["pruned"])
    model, _ = read_model(json.loads(checks.trained(Judge(subject, "predictor.sum"), case)))
    assert any(tree.deleted.any() for tree in model.trees)
    rows = aims.aimed_rows(model, case["x"], aims.around_threshold)
    assert len(rows) == 3 * sum(np.count_nonzero(tree.left >= 0) for tree in model.trees) > 0


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("treelit", "is not one of xgboost, reference, treelite, onnx"),
        ("node 'open", "cannot be read as a command"),
        ("no_such_module:load", "No module named 'no_such_module'"),
        ("json:nothing", "has no attribute 'nothing'"),
        ("math:pi", "cannot be called"),
        ("echo hello", "does not start"),
        ("""echo '{"result": 3}'""", "does not start"),
    ],
)
def test_a_bad_subject_is_one_clear_error(name, words):
    with pytest.raises(InputError, match=words):
        Predictor(command_for(name), sys.executable)

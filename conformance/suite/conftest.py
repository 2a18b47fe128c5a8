"""Gives each check its judge, and attaches what the judge found to the test's report."""

from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import engine

from conformance.findings import Discrepancy
from conformance.judge import Judge, NotApplicable, NotChecked
from conformance.ledger import read_accepted
from conformance.profiles import PROFILES
from conformance.repeatable import make_repeatable
from conformance.rules import rule_named
from conformance.subjects import open_subjects
from conformance.subjects.environments import is_version
from conformance.subjects.worker import dumps
from conformance.tally import Record
from refimpl.errors import InputError

make_repeatable()


def pytest_addoption(parser):
    add = parser.getgroup("xgbconform").addoption
    add("--python", action="append", dest="targets", help="an interpreter whose xgboost is checked")
    add("--release", action="append", dest="targets", help="a release, checked in a cached environment")
    add("--subject", default="xgboost", help="the implementation to check")
    add("--profile", choices=PROFILES, default="quick")
    add("--accept", type=Path, help="a file of accepted discrepancies")
    add("--strict-defects", action="store_true", help="a known defect fails")


def pytest_configure(config):
    name = config.getoption("profile")
    engine.MAX_SHRINKING_SECONDS = PROFILES[name].shrinking_seconds
    settings.register_profile(
        "xgbconform",
        max_examples=PROFILES[name].examples,
        derandomize=name != "deep" and config.getoption("hypothesis_seed", None) is None,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=("explicit", "generate", "shrink"),
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )
    settings.load_profile("xgbconform")


def pytest_generate_tests(metafunc):
    targets = list(dict.fromkeys(metafunc.config.getoption("targets") or []))
    if len(targets) > 1:
        names = [target if is_version(target) else f"python{n}" for n, target in enumerate(targets, 1)]
        metafunc.parametrize("subject", range(len(targets)), indirect=True, ids=names)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        item.extra_keyword_matches.update(cited_rules(item))  # so that -k takes a rule's id
    if config.getoption("profile") == "quick":
        items[:] = [item for item in items if not item.get_closest_marker("not_quick")]


def cited_rules(item):
    return [name for mark in item.iter_markers("rule") for name in mark.args]


@pytest.fixture(scope="session")
def subjects(pytestconfig):
    try:
        opened = open_subjects(pytestconfig.getoption("subject"), pytestconfig.getoption("targets"))
    except InputError as error:
        pytest.exit(str(error), returncode=2)
    yield opened
    for each in opened:
        each.close()


@pytest.fixture
def subject(request, subjects):
    return subjects[getattr(request, "param", 0)]


@pytest.fixture
def judge(request, subject, subjects):
    rules = [rule_named(name).id for name in cited_rules(request.node)]
    assert rules, "every check cites a rule"
    return Judge(subject, rules[0], subjects)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    judge = item.funcargs["judge"]
    record = Record(item.nodeid, judge.subject.name, cited_rules(item))
    try:
        yield
        assert judge.cases, "this check asked the subject nothing"
    except NotChecked as reason:
        record.outcome, record.detail = "not checked", str(reason)
        record.rules = [] if isinstance(reason, NotApplicable) else record.rules
        raise
    except Exception as error:
        discrepancy = _discrepancy_in(error)
        if not discrepancy:
            record.outcome, record.broken = "not checked", True
            record.detail = f"{item.nodeid} could not be made: {type(error).__name__}: {error}"
            raise
        if not _accepted(item, judge, discrepancy, record):
            raise
    finally:
        record.take(judge)
        item.user_properties.append((Record.KEY, dumps(asdict(record))))
    summaries = "; ".join(f"{finding.known}: {finding.summary}" for finding in record.findings)
    if item.config.getoption("strict_defects") and any(each.kind == "defect" for each in record.findings):
        pytest.fail(summaries, pytrace=False)
    if record.findings:
        pytest.xfail(summaries)


def _discrepancy_in(error):
    """Hypothesis wraps a failure that does not repeat in a group."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(_discrepancy_in, error.exceptions)), None)
    return error if isinstance(error, Discrepancy) else None


def _accepted(item, judge, discrepancy, record):
    """Adds the discrepancy to the record, as known if the user's file accepts it."""
    finding, path = discrepancy.finding(), item.config.getoption("accept")
    record.findings.append(finding)
    for accepted in read_accepted(path) if path else []:
        if accepted.covers(finding.rule, item.nodeid, judge.release):
            finding.known, finding.cause = "accepted", accepted.reason
            return True
    record.outcome, record.detail = discrepancy.outcome, f"{item.nodeid}: {finding.summary}"
    return False

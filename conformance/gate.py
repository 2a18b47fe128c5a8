"""Runs the suite under pytest, and gathers its results."""

import contextlib
import io
import os
import secrets
import sys
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import pytest

from conformance.implementations import checks_for, restate
from conformance.ledger import read_accepted
from conformance.locations import SUITE
from conformance.results import Results
from conformance.subjects import open_subjects
from conformance.subjects.worker import loads
from conformance.tally import Record, tally
from refimpl.errors import InputError

# Only our own plug-ins and options count, whatever is installed or set beside us.
PYTEST_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
PYTEST_OPTIONS = (
    *("-p", "xdist.plugin", "-p", "_hypothesis_pytestplugin", "-c", str(SUITE / "pytest.ini")),
    *("--assert=plain", "--tb=line", "--capture=no", "--continue-on-collection-errors"),
)


class Collector:
    """A pytest plug-in that keeps each test's record."""

    def __init__(self, progress: Callable[[int, int], None]) -> None:
        self.progress, self.total = progress, 0
        self.records: list[Record] = []
        self.problems: list[str] = []
        self.interrupted = False

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.total = len(session.items)

    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.total = len(ids)

    def pytest_collectreport(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if report.failed:
            self.problems.append(f"{report.nodeid}: {str(report.longrepr).strip().splitlines()[-1]}")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        text = dict(report.user_properties).get(Record.KEY)
        if report.when == "call" and text:
            self.records.append(Record.from_json(loads(str(text)) | {"seconds": report.duration}))
            self.progress(len(self.records), self.total)
        else:
            self.pytest_collectreport(report)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt


def run_gate(
    targets: Sequence[str] = (),
    implementation: str = "xgboost",
    profile: str = "quick",
    seed: int | None = None,
    accept: Path | None = None,
    strict: bool = False,
    select: str = "",
    jobs: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Results:
    """Check each release or interpreter in `targets`. pytest allows this once in a process."""
    started, clock = datetime.now(UTC), time.monotonic()
    accepted = read_accepted(accept) if accept else []
    opened = open_subjects(implementation, targets)
    for subject in opened:
        subject.close()
    if seed is None and profile == "deep":
        seed = secrets.randbelow(10**9)
        print(f"Seed {seed}", file=sys.stderr)

    options = [f"--subject={implementation}", f"--profile={profile}", *(f"--python={t}" for t in targets)]
    options += ["-k", select, f"--numprocesses={jobs if jobs > 1 else 0}"]
    options += [f"--accept={accept}"] if accept else []
    options += [] if seed is None else [f"--hypothesis-seed={seed}"]
    collector = _run_pytest([str(checks_for(implementation)), *options], progress)

    results = tally(collector.records, [subject.describe() for subject in opened], collector.problems, strict)
    restate(results, collector.records, opened)
    for subject, described in zip(opened, results.subjects, strict=True):
        found = [(f.rule, r.test) for r in collector.records for f in r.findings if f.known == "accepted"]
        for each in accepted:
            if not any(each.covers(rule, test, subject.release) for rule, test in found):
                described.notes.append(f"The accepted discrepancy under {each.rule} did not show.")
    results.run = {
        "version": version("xgbconform"),
        "started": started.isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - clock, 1),
        "profile": profile,
        "seed": seed,
    } | ({"selection": select} if select else {})
    return results


def _run_pytest(options: list[str], progress: Callable[[int, int], None]) -> Collector:
    collector, output = Collector(progress), io.StringIO()
    environment = PYTEST_ENVIRONMENT | {"OPENBLAS_NUM_THREADS": "1"}
    with patch.dict(os.environ, environment), contextlib.redirect_stdout(output):
        status = pytest.main([*PYTEST_OPTIONS, *options], [collector])
    if collector.interrupted:
        raise KeyboardInterrupt
    if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise InputError("-k: selects no check; it takes names of rules or tests, with and, or, not")
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        collector.problems.append(f"pytest stopped early: {output.getvalue().strip()[-300:]}")
    return collector

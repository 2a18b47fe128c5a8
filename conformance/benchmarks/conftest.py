"""Races against xgboost, their report, and the comparison with a saved baseline."""

import os
import time
from pathlib import Path

import pytest

from conformance.benchmarks.baseline import bench_results
from conformance.report import print_summary, read_results, write_reports
from conformance.results import XGBOOST_TIME, Benchmark
from refimpl.errors import InputError

RATIOS = pytest.StashKey[list[Benchmark]]()
BASELINE = pytest.StashKey[list[Benchmark]]()
LARGE = 1_000_000


def pytest_addoption(parser):
    parser.addoption("--large", action="store_true", help="also a million rows and more")
    parser.addoption("--baseline", type=Path, help="an earlier results.json; a ratio that has risen fails")
    parser.addoption("--releases", nargs=2, metavar=("OLD", "NEW"), help="also time NEW against OLD")
    parser.addoption("--out", type=Path, default=Path("reports/bench"), help="where the report goes")


def pytest_configure(config):
    config.addinivalue_line("markers", "large: needs --large")
    config.stash[RATIOS] = []
    try:
        config.stash[BASELINE] = (
            read_results(config.option.baseline).benchmarks if config.option.baseline else []
        )
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_collection_modifyitems(config, items):
    def wanted(item):
        rows = getattr(getattr(item, "callspec", None), "params", {}).get("rows", 0)
        if "releases" in item.fixturenames:
            return config.option.releases
        return config.option.large or not (rows >= LARGE or item.get_closest_marker("large"))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


def cpu_seconds():
    """Of this process and its finished children."""
    used = os.times()
    return time.process_time() + used.children_user + used.children_system


@pytest.fixture
def releases(request):
    return request.config.option.releases


@pytest.fixture
def note(request, benchmark):
    def note(work, rows, ratio, against):
        benchmark.extra_info["ratio"] = ratio
        request.config.stash[RATIOS].append(Benchmark(work, rows, ratio, against))

    return note


@pytest.fixture
def race(benchmark, note):
    """Runs `peer` and `ours` in turn, so both meet the same machine, and notes the ratio of their best times."""

    def race(work, rows, ours, peer, repeats=1, clock=cpu_seconds, against=XGBOOST_TIME):
        seconds, answers = {ours: [], peer: []}, {}

        def timed(side):
            started = clock()
            answers[side] = side()
            seconds[side].append(clock() - started)

        benchmark.pedantic(lambda: timed(ours), setup=lambda: timed(peer), rounds=repeats)
        note(work, rows, min(seconds[ours]) / min(seconds[peer]), against)
        return answers[ours], answers[peer]

    return race


def pytest_sessionfinish(session):
    config = session.config
    if config.stash[RATIOS]:
        results = bench_results(config.stash[RATIOS], config.stash[BASELINE], failures=session.testsfailed)
        write_reports(results, config.option.out)
        print()
        print_summary(results)
        if results.verdict != "conforms":
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

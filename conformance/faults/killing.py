"""Do the tests notice a mutant of the reference? Everything happens in a temporary copy of the project.

One run with coverage shows which tests pass, and which lines each one reaches. Then each mutant gets a forked
process, with the libraries already loaded, and the tests that reach it: the fastest first, until one fails.
"""

import contextlib
import importlib
import multiprocessing
import os
import random
import resource
import shutil
import sys
import tempfile
from collections.abc import Callable, Generator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import coverage
import pytest
from hypothesis.internal.conjecture import engine

from conformance.faults.mutants import Mutant, mutants_of
from conformance.locations import PACKAGE

COPIED = ("refimpl", "conformance", "fixtures", "tests", "docs", "pyproject.toml")
LOADED = ("hypothesis.strategies", "pandas", "scipy.sparse", "scipy.stats", "mpmath", "sympy", "xgboost")
OPTIONS = ("-c", "pyproject.toml", "-q", "--assert=plain", "--tb=no", "-p", "no:cacheprovider")
IMPORT = ""  # the context of the lines that run before any test
TARGET = 0.95
MOST_MEMORY = 4 * 2**30


class Survey:
    """A pytest plug-in: how long each passing test takes, and the lines of the reference that it reaches."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.tracer = coverage.Coverage(data_file=None, include="refimpl/*", config_file=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        engine.MAX_SHRINKING_SECONDS = 0
        self.tracer.switch_context(item.nodeid)
        return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and (report.passed or hasattr(report, "wasxfail")):
            self.seconds[report.nodeid] = report.duration

    def run(self, tests: Sequence[str]) -> tuple[dict[str, float], dict[str, dict[int, list[str]]]]:
        with self.tracer.collect():
            pytest.main([*OPTIONS, *tests], [self])
        data = self.tracer.get_data()
        return self.seconds, {os.path.relpath(f): data.contexts_by_lineno(f) for f in data.measured_files()}


class Selection:
    """A pytest plug-in that keeps just `tests`, in their order."""

    def __init__(self, tests: Sequence[str]) -> None:
        self.tests = tests

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        engine.MAX_SHRINKING_SECONDS = 0
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[test] for test in self.tests if test in by_id]

    def passes(self) -> bool:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
        files = sorted({test.partition("::")[0] for test in self.tests})
        return pytest.main([*OPTIONS, "-x", *files], [self]) == pytest.ExitCode.OK


def forked(work: Callable[[], Any], time_limit: float | None = None) -> Any:
    """What `work` returns in a process that imports the copy afresh. None if it dies or runs out of time."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child() -> None:
        for name in [name for name in sys.modules if name.partition(".")[0] in ("refimpl", "conformance")]:
            del sys.modules[name]
        sys.path.insert(0, os.getcwd())
        os.environ.update(PYTHONPATH=os.getcwd(), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        sys.dont_write_bytecode = False
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        sender.send(work())

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(time_limit) else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def reaching(mutant: Mutant, seconds: dict[str, float], reached: dict[int, list[str]]) -> list[str]:
    """The tests of its statement. For one that runs on import: those of its function, or else all."""

    def through(lines: range) -> set[str]:
        return {test for line in lines for test in reached.get(line, ())}

    tests = through(mutant.statement)
    if IMPORT in tests:
        tests = through(mutant.function) - {IMPORT} or set(seconds)
    return sorted(tests & seconds.keys(), key=seconds.__getitem__)


def survives(mutant: Mutant, tests: Sequence[str], time_limit: float) -> bool:
    """The tool's own tests come first, since they need no subject."""
    path = Path(mutant.file)
    stages = [[test for test in tests if test.startswith("tests/") == own] for own in (True, False)]
    try:
        _replace(path, mutant.source())
        return bool(forked(lambda: all(Selection(stage).passes() for stage in stages if stage), time_limit))
    finally:
        _replace(path, mutant.module.code)


def _replace(path: Path, source: str) -> None:
    path.write_text(source, "utf-8")
    for stale in path.parent.glob(f"__pycache__/{path.stem}.*"):  # its stamp counts whole seconds only
        stale.unlink()


def kill(tests: Sequence[str], names: Sequence[str], sample: int, seed: int, budget: float) -> int:
    """The exit status: 1 if too many survive. A mutant's tests take `budget` seconds at most."""
    with tempfile.TemporaryDirectory() as copy, contextlib.chdir(copy):
        for source in (PACKAGE.parent / name for name in COPIED):
            (shutil.copytree if source.is_dir() else shutil.copy)(source, source.name)
        for library in LOADED:
            importlib.import_module(library)
        every = mutants_of(Path(), "refimpl")
        chosen = [each for each in every if not names or any(map(each.is_under, names))]
        chosen = random.Random(seed).sample(chosen, min(sample, len(chosen)))
        seconds, reached = forked(lambda: Survey().run(tests))
        print(f"{len(seconds)} tests pass on the reference as it is.", flush=True)
        unchanged = sorted(seconds, key=seconds.__getitem__)[:50]
        if not (chosen and unchanged and forked(Selection(unchanged).passes)):
            raise SystemExit("There is no such mutant, or the tests fail without one.")
        killed = 0
        for mutant in chosen:
            ordered = reaching(mutant, seconds, reached.get(mutant.file, {}))
            within = sum(total <= budget for total in accumulate(seconds[test] for test in ordered))
            if survives(mutant, ordered[: max(within, 1)], 60 + 5 * budget):
                print(
                    f"{mutant.name} survives {within} of {len(ordered)} tests\n{mutant.change()}", flush=True
                )
            else:
                killed += 1
    print(
        f"{killed} of {len(chosen)} mutants are killed ({killed / len(chosen):.1%}); there are {len(every)}."
    )
    return int(killed < TARGET * len(chosen))

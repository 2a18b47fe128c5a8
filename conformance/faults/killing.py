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
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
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
STAGES = [
    (["tests/suite/test_catalogue.py", "tests/objectives", "tests/trees", "tests/models"], []),
    (["conformance/suite"], []),
    (["conformance/suite/test_ledger.py"], ["--release=3.0.0", "--release=3.1.3", "--release=3.3.0"]),
]
IMPORT = ""  # the context of the lines that run before any test
TARGET = 0.95
MOST_MEMORY = 4 * 2**30


@dataclass
class Stage:
    """One run of pytest, and what its survey found."""

    paths: Sequence[str]
    options: Sequence[str] = ()
    seconds: dict[str, float] = field(default_factory=dict)  # of each test that passes
    reached: dict[str, dict[int, list[str]]] = field(default_factory=dict)  # file -> line -> tests

    def surveyed(self) -> tuple[Any, Any]:
        tracer = coverage.Coverage(data_file=None, include="refimpl/*", config_file=False)
        survey = Survey(tracer)
        with tracer.collect():
            pytest.main([*OPTIONS, *self.options, *self.paths], [survey])
        data = tracer.get_data()
        return survey.seconds, {os.path.relpath(f): data.contexts_by_lineno(f) for f in data.measured_files()}

    def reaching(self, mutant: Mutant) -> set[str]:
        """The tests of its statement. For one that runs on import: those of its function, or else all."""

        def through(lines: range) -> set[str]:
            return {test for line in lines for test in self.reached.get(mutant.file, {}).get(line, ())}

        tests = through(mutant.statement)
        if IMPORT in tests:
            tests = through(mutant.function) - {IMPORT} or set(self.seconds)
        return tests & self.seconds.keys()

    def fastest(self, tests: Iterable[str], budget: float) -> list[str]:
        ordered = sorted(tests, key=self.seconds.__getitem__)
        within = sum(total <= budget for total in accumulate(self.seconds[test] for test in ordered))
        return ordered[: max(within, 1)]

    def passes(self, tests: Sequence[str]) -> bool:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
        files = sorted({test.partition("::")[0] for test in tests})
        return not tests or pytest.main([*OPTIONS, *self.options, "-x", *files], [Selection(tests)]) == 0


class Survey:
    """A pytest plug-in that times the passing tests, and tells the tracer which one is running."""

    def __init__(self, tracer: coverage.Coverage) -> None:
        self.tracer = tracer
        self.seconds: dict[str, float] = {}

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        engine.MAX_SHRINKING_SECONDS = 0
        self.tracer.switch_context(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and (report.passed or hasattr(report, "wasxfail")):
            self.seconds[report.nodeid] = report.duration


class Selection:
    """A pytest plug-in that keeps just `tests`, in their order."""

    def __init__(self, tests: Sequence[str]) -> None:
        self.tests = tests

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        engine.MAX_SHRINKING_SECONDS = 0
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[test] for test in self.tests if test in by_id]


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


def survives(mutant: Mutant, stages: Sequence[Stage], budget: float) -> bool:
    path = Path(mutant.file)
    plan = [(stage, stage.fastest(stage.reaching(mutant), budget)) for stage in stages]
    try:
        _replace(path, mutant.source())
        return bool(forked(lambda: all(stage.passes(tests) for stage, tests in plan), 120 + 15 * budget))
    finally:
        _replace(path, mutant.module.code)


def _replace(path: Path, source: str) -> None:
    path.write_text(source, "utf-8")
    for stale in path.parent.glob(f"__pycache__/{path.stem}.*"):  # its stamp counts whole seconds only
        stale.unlink()


def kill(tests: Sequence[str], names: Sequence[str], sample: int, seed: int, budget: float) -> int:
    """The exit status: 1 if too many survive. A mutant gets `budget` seconds of tests in each stage."""
    stages = [Stage(tests)] if tests else [Stage(paths, options) for paths, options in STAGES]
    with tempfile.TemporaryDirectory() as copy, contextlib.chdir(copy):
        for source in (PACKAGE.parent / name for name in COPIED):
            (shutil.copytree if source.is_dir() else shutil.copy)(source, source.name)
        for library in LOADED:
            importlib.import_module(library)
        every = mutants_of(Path(), "refimpl")
        chosen = [each for each in every if not names or any(map(each.is_under, names))]
        chosen = random.Random(seed).sample(chosen, max(0, min(sample, len(chosen))))
        if not chosen:
            raise SystemExit("No mutant is selected.")
        for stage in stages:
            stage.seconds, stage.reached = forked(stage.surveyed)
            print(f"{len(stage.seconds)} tests pass in {' '.join(stage.paths)}", file=sys.stderr)
        if not forked(lambda: all(s.seconds and s.passes(s.fastest(s.seconds, budget)) for s in stages)):
            raise SystemExit("The tests do not pass without a mutant, so no kill would mean anything.")
        killed = 0
        for number, mutant in enumerate(chosen, 1):
            if survives(mutant, stages, budget):
                count = sum(len(stage.reaching(mutant)) for stage in stages)
                print(
                    f"{number}. {mutant.name} survives; {count} tests reach it\n{mutant.change()}", flush=True
                )
            else:
                killed += 1
    print(
        f"{killed} of {len(chosen)} mutants are killed ({killed / len(chosen):.1%}); there are {len(every)}."
    )
    return int(killed < TARGET * len(chosen))

"""Does the quick profile notice each parameter going wrong?

It runs once without a fault, which shows the checks that pass and the parameters that each one gives. For
each fault those checks run again, the fastest first, until one finds a wrong result. An error does not count.
"""

import contextlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import pytest
from hypothesis.internal.conjecture import engine

from conformance.faults.skewed import faults
from conformance.gate import PYTEST_ENVIRONMENT, PYTEST_OPTIONS, Collector
from conformance.locations import SUITE
from conformance.subjects import IMPLEMENTATIONS, WORKER, Subject
from conformance.tally import Record


def plant(xgb: Any, parameter: str | None) -> dict[str, Any]:
    """A probe: sets the fault, and tells which parameters were given since the last call."""
    given, xgb.skew.given, xgb.skew.parameter = xgb.skew.given, set(), parameter
    return {"given": sorted(given)}


class Hunt(Collector):
    """A pytest plug-in that runs the checks in its own order."""

    def __init__(self, subject: Subject, parameters: Sequence[str]) -> None:
        super().__init__(lambda done, total: None)
        self.subject, self.parameters = subject, parameters
        self.caught: list[str] = []

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        engine.MAX_SHRINKING_SECONDS = 0
        passing = []
        for item in session.items:
            record = self._run(item, None)
            if record and record.outcome == "agrees":
                passing.append((record.seconds, item, self.subject.run(plant, parameter=None)["given"]))
        passing.sort(key=lambda each: each[0])
        for name in self.parameters:
            records = (self._run(item, name) for _, item, given in passing if name in given)
            found = next((each for each in records if each and each.outcome == "new discrepancy"), None)
            self.caught += [name] if found else []
            print(f"{name} {faults()[name]}: {found.detail[:200] if found else 'ESCAPED'}", file=sys.stderr)
        return True

    def _run(self, item: pytest.Item, parameter: str | None) -> Record | None:
        self.subject.run(plant, parameter=parameter)
        self.records.clear()
        # With the session as what comes next, the check's own fixtures end and the subject stays open.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.session)
        return self.records[0] if self.records else None


def hunt(parameters: Sequence[str], select: str = "") -> int:
    """The exit status: 1 if a fault escapes."""
    with Subject([sys.executable, WORKER, "conformance.faults.skewed:library"]) as subject:
        IMPLEMENTATIONS["skewed"] = lambda target: subject
        plugin = Hunt(subject, parameters or list(faults()))
        with patch.dict(os.environ, PYTEST_ENVIRONMENT), contextlib.redirect_stdout(io.StringIO()):
            pytest.main([str(SUITE), *PYTEST_OPTIONS, "--subject=skewed", "-k", select], [plugin])
    if plugin.interrupted:
        raise KeyboardInterrupt
    escaped = [name for name in plugin.parameters if name not in plugin.caught]
    print(f"The quick profile catches {len(plugin.caught)} of {len(plugin.parameters)} faulty parameters.")
    if escaped:
        print(f"Escaped: {', '.join(escaped)}")
    return int(bool(escaped))

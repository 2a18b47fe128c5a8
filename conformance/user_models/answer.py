"""What `audit` and `diff` return."""

import hashlib
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from conformance.results import Json, Results
from conformance.rules import catalogue
from refimpl.arrays import Array


class Answer(Results):
    @property
    def ok(self) -> bool:
        """False for a discrepancy, and also where there was no decision."""
        return self.verdict == "conforms"

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<{self.command} {self.verdict}: {self.headline}>"

    def write(self, out: Path | str) -> None:
        """Write the reports into the folder `out`."""
        from conformance.report import write_reports

        write_reports(self, Path(out))

    def finish(self, started: float, **facts: object) -> "Answer":
        """Add the rules that were cited, and the facts of a run that began at the time `started`."""
        cited = {check.rule for check in self.checks} | {finding.rule for finding in self.findings}
        self.rules += [rule for name, rule in catalogue().items() if name in cited]
        self.run = {
            "version": version("xgbconform"),
            "started": datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
            "seconds": round(time.time() - started, 1),
        } | facts
        return self


def file_hash(path: Path) -> Json:
    with path.open("rb") as file:
        return {"file": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def memory_hash(parts: Iterable[Array | bytes | None]) -> Json:
    digest = hashlib.sha256()
    for part in parts:
        if part is not None:
            digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return {"sha256": digest.hexdigest()}

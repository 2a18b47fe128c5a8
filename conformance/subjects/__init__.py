"""What is being checked. A subject runs probes in its own process, and never sees an expected value."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from conformance.subjects.environments import interpreter_for, is_version
from conformance.subjects.process import Crashed, Refused, Subject, Unsupported
from refimpl.releases import NEWEST

__all__ = ["Crashed", "Refused", "Subject", "Unsupported", "open_subjects", "open_xgboost"]

WORKER = str(Path(__file__).with_name("worker.py"))


def open_xgboost(which: str, time_limit: float | None = 300) -> Subject:
    """A real xgboost: a release such as "3.2.0", in a cached environment, or the one in an interpreter."""
    if is_version(which):
        return Subject([interpreter_for(which), "-I", WORKER, "xgboost"], time_limit)
    return Subject([which, WORKER, "xgboost"], time_limit)


def open_reference(release: str) -> Subject:
    return Subject([sys.executable, WORKER, "conformance.subjects.reference:Library", release])


# Each opens a subject, given a release or an interpreter.
IMPLEMENTATIONS: dict[str, Callable[[str], Subject]] = {"xgboost": open_xgboost, "reference": open_reference}


def open_subjects(implementation: str, targets: Sequence[str]) -> list[Subject]:
    """One subject for each release or interpreter in `targets`, under names that differ."""
    from conformance.implementations import opener  # which builds on this module

    open_one = IMPLEMENTATIONS.get(implementation) or opener(implementation)
    default = NEWEST if implementation == "reference" else sys.executable
    subjects = [open_one(target) for target in dict.fromkeys(targets or [default])]
    names = [subject.name for subject in subjects]
    for number, subject in enumerate(subjects, 1):
        if names.count(subject.name) > 1:
            subject.name += f" ({number})"
    return subjects

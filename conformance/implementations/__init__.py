"""Subjects other than xgboost on a CPU: predictors, and xgboost on a GPU. Each has its own file of checks."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from conformance.implementations.gpu import open_gpu
from conformance.implementations.predictor import Predictor, command_for
from conformance.locations import SUITE
from conformance.results import Results
from conformance.subjects import IMPLEMENTATIONS, Subject
from conformance.tally import Record
from refimpl.errors import InputError

GPU = "cuda"


def implementation_on(device: str, subject: str, releases: Sequence[str]) -> str:
    if device != GPU:
        return subject
    if subject != "xgboost":
        raise InputError("--device cuda: only xgboost can be checked on a GPU, so leave out --subject")
    if releases:
        raise InputError("--device cuda: --release installs builds without CUDA; use --python EXE")
    return GPU


def opener(name: str) -> Callable[[str], Subject]:
    """What opens the subject `name`, given a release or an interpreter."""
    return open_gpu if name == GPU else partial(Predictor, command_for(name))


def checks_for(name: str) -> Path:
    if name in IMPLEMENTATIONS:
        return SUITE
    return SUITE / ("gpu_checks.py" if name == GPU else "test_predictors.py")


def restate(results: Results, records: Sequence[Record], subjects: Sequence[Subject]) -> None:
    """A predictor that refuses a model misleads nobody. That is no pass, but no discrepancy either."""
    if not isinstance(subjects[0], Predictor):
        return
    for subject, described in zip(subjects, results.subjects, strict=True):
        refused = [each for each in records if (each.subject, each.outcome) == (subject.name, "refused")]
        if kinds := [each.test.partition("::")[2].removeprefix("test_") for each in refused]:
            described.notes.append(f"It refuses {', '.join(kinds)}.")
    refusals = [finding for each in records if each.outcome == "refused" for finding in each.findings]
    results.findings.sort(key=lambda finding: (finding.known is not None, finding in refusals))
    outcomes = [each.outcome for each in records if each.rules]
    words = {"new discrepancy": "silently wrong", "crashed": "crashed", "refused": "refused"}
    if counts := [f"{word} in {outcomes.count(key)}" for key, word in words.items() if key in outcomes]:
        names = ", ".join(subject.name for subject in subjects)
        results.headline = f"Of {len(outcomes)} checks of {names}: {', '.join(counts)}."
        results.verdict = "differs" if {"new discrepancy", "crashed"} & set(outcomes) else "undecided"

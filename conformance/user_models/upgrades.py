"""What does another release of xgboost do to this model?"""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from conformance.report.wording import counted
from conformance.results import Drift, Finding, Json, Verdict
from conformance.subjects import open_xgboost
from conformance.user_models.answer import Answer
from conformance.user_models.causes import Search
from conformance.user_models.cross_loading import cross_load
from conformance.user_models.datasets import read_dataset
from conformance.user_models.differences import Difference, change_by_row
from conformance.user_models.parameters import LINEAR_LOST, LOST, Setup, read_setup
from conformance.user_models.real_releases import Side, train_side
from conformance.user_models.request import Request
from refimpl.data import DMatrix
from refimpl.errors import InputError
from refimpl.params import parse_params

SHARES = [*(step / 20 for step in range(20)), 0.98, 0.99, 0.999, 1.0]  # of the rows, for the plot of drift


def diff(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    X: Any,
    y: Any = None,
    *,
    params: Any,
    rounds: int | None = None,
    strict: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **reading: Any,
) -> Answer:
    """Train under `old` and `new`, each a version or an interpreter. `.ok` says that the models are the same.

    `params` is a mapping, a JSON file, or a Booster or scikit-learn wrapper whose settings are to be used.
    `reading` holds fields of `request.Request`.
    """
    started, setup = time.time(), read_setup(params)
    rounds = _rounds(rounds, setup, params)
    dataset = read_dataset(X, Request.for_training(y, setup, setup.params, reading), None, training=True)
    data = dataset.matrix
    raw = _with_classes(setup, data) | {"nthread": 1}  # more threads regroup the sums, whatever the release
    parsed = parse_params(raw, data.feature_names)
    answer = Answer("diff", "undecided", "")
    with ExitStack() as stack:
        subjects = [stack.enter_context(open_xgboost(os.fspath(each), None)) for each in (old, new)]
        if subjects[0].name == subjects[1].name:
            subjects[0].name, subjects[1].name = f"{subjects[0].name} (old)", f"{subjects[1].name} (new)"
        before, after = (train_side(subject, data, raw, rounds) for subject in subjects)
        if before.refusal and after.refusal:
            raise InputError(f"both releases refuse these data and parameters: {after.refusal}")
        if difference := before.trained.difference(after.trained):
            answer.findings.append(_finding(difference, before, after, data.feature_names))
        if not before.refusal and not after.refusal:
            answer.drift = _drift(before, after)
            for check, findings in (cross_load(after, before, data), cross_load(before, after, data)):
                answer.checks.append(check)
                answer.findings += findings
    if difference:
        answer.causes = Search(data, parsed, rounds, progress).causes(before.trained, after.trained)
    answer.subjects = [subject.describe() for subject in subjects]
    answer.subjects[1].notes += _notes(setup, dataset.coder.names)
    answer.verdict, answer.headline = _verdict(answer, strict)
    facts = {"data": dataset.describe(), "features": data.feature_names, "params": raw, "rounds": rounds}
    return answer.finish(started, **facts)


def _rounds(asked: int | None, setup: Setup, given: Any) -> int:
    if setup.custom:
        raise InputError("params: a custom objective cannot be sent to another process")
    if setup.after_loading or setup.may_lack_linear_params:
        raise InputError(f"params: {LOST if setup.after_loading else LINEAR_LOST}")
    held = given.num_boosted_rounds() if hasattr(given, "num_boosted_rounds") else setup.rounds
    rounds = held if asked is None else asked
    if rounds is None or rounds < 1:
        raise InputError("rounds: say how many rounds to train, 1 or more")
    return rounds


def _with_classes(setup: Setup, data: DMatrix) -> Json:
    """XGBClassifier.fit counts the classes itself, so get_params() has no num_class."""
    params, objective = dict(setup.params), str(setup.params.get("objective"))
    if data.label is None or data.label.shape[1] > 1 or "num_class" in params:
        return params
    classes = len(np.unique(data.label))
    if setup.from_wrapper and objective.startswith("binary:") and classes > 2 and data.label.max() > 1:
        objective = params["objective"] = "multi:softprob"
    return params | ({"num_class": classes} if objective.startswith("multi:") else {})


def _finding(difference: Difference, old: Side, new: Side, names: list[str] | None) -> Finding:
    if old.trained.model and new.trained.model:
        return difference.finding(old.trained.model, new.trained.model, names)
    side = old if old.refusal else new
    return Finding(difference.rule, f"{side.name} refuses this set-up: {side.refusal}")


def _drift(old: Side, new: Side) -> Drift:
    change = change_by_row(old.trained.prediction, new.trained.prediction)
    quantiles = list(zip(SHARES, np.quantile(change, SHARES, method="higher").tolist(), strict=True))
    metric = next((name for name in reversed(old.metrics) if name in new.metrics), "")
    by_round = {side.name: side.metrics[metric].tolist() for side in (old, new) if metric}
    return Drift(len(change), int(np.count_nonzero(change)), quantiles, metric, by_round)


def _notes(setup: Setup, categories: dict[str, list[Any]]) -> list[str]:
    counts = ", ".join(f"{name!r} ({len(names)})" for name, names in categories.items())
    notes = [f"Read as categories, with the same codes for both releases: {counts}."] if categories else []
    if setup.stops_early:
        notes.append("Early stopping was left out: both releases trained every round.")
    return notes


def _verdict(answer: Answer, strict: bool) -> tuple[Verdict, str]:
    pair, drift = " and ".join(subject.name for subject in answer.subjects), answer.drift
    if not drift:
        return "differs", answer.findings[0].summary
    if answer.causes:
        return "differs", f"{pair} train different models. {_drift_in_words(drift)}"
    counts = [each for each in answer.findings if not each.known or (strict and each.kind == "defect")]
    caveat = f" However, {(counts or answer.findings)[0].summary}" if answer.findings else ""
    loads_old_model = answer.checks[-1]
    if not counts and loads_old_model.outcome in ("refused", "crashed"):
        return (
            "differs",
            f"{pair} train the same model. But {loads_old_model.subject}: {loads_old_model.detail}",
        )
    return "differs" if counts else "conforms", f"{pair} train the same model.{caveat}"


def _drift_in_words(drift: Drift) -> str:
    if not drift.rows_changed:
        return f"None of the predictions for these {counted(drift.rows, 'row')} moves."
    moved = f"The predictions of {drift.rows_changed:,} of {counted(drift.rows, 'row')} move"
    ends = [f"{values[-1]:.6g}" for values in drift.metric_by_round.values()]
    metric = f"; {drift.metric} goes from {ends[0]} to {ends[1]}" if ends else ""
    return f"{moved}, by up to {drift.quantiles[-1][1]:.3g}{metric}."

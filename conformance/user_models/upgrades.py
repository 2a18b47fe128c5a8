"""What does another release of xgboost do to this model?"""

import json
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from conformance.probes import upgrades as probes
from conformance.report.wording import counted
from conformance.results import Check, Drift, Finding, Json
from conformance.subjects import Crashed, Refused, Subject, Unsupported, open_xgboost
from conformance.user_models.answer import Answer
from conformance.user_models.causes import Search, Trained
from conformance.user_models.datasets import Request, read_dataset
from conformance.user_models.differences import unequal
from conformance.user_models.names import listed
from conformance.user_models.parameters import LOST, Setup, read_setup
from refimpl.arrays import Array, f64
from refimpl.data import PER_ROW, DMatrix
from refimpl.errors import InputError
from refimpl.features import Dense
from refimpl.model_file import read_model
from refimpl.params import Params, parse_params

CROSS_LOAD = "travel.releases"
SHARES = (*np.linspace(0, 0.95, 20).round(2), 0.98, 0.99, 0.999, 1)


@dataclass
class Side:
    """One real release, and what it made of the set-up."""

    subject: Subject
    trained: Trained
    saved: bytes = b""
    metrics: dict[str, Array] = field(default_factory=dict)
    refusal: str = ""


def diff(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    X: Any,
    y: Any,
    *,
    params: Any,
    rounds: int | None = None,
    strict: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **reading: Any,
) -> Answer:
    """Train under `old` and `new`, each a version or an interpreter. `.ok` says that the models are the same.

    `params` is a mapping, a JSON file, or a Booster or scikit-learn wrapper whose settings are to be used.
    `reading` holds fields of `datasets.Request`.
    """
    started, setup = time.time(), read_setup(params)
    rounds = _rounds(rounds, setup, params)
    dataset = read_dataset(X, Request.of(y, setup, setup.params, reading), None, training=True)
    data, raw = dataset.matrix, _with_classes(setup, dataset.matrix)
    parsed = parse_params(raw, data.feature_names)
    inputs = _probe_inputs(data)
    with ExitStack() as stack:
        subjects = [
            stack.enter_context(open_xgboost(os.fspath(each), time_limit=None)) for each in (old, new)
        ]
        if subjects[0].name == subjects[1].name:
            subjects[0].name, subjects[1].name = f"{subjects[0].name} (old)", f"{subjects[1].name} (new)"
        sides = [_train(subject, inputs, _for_xgboost(raw, parsed), rounds) for subject in subjects]
        if all(side.refusal for side in sides):
            raise InputError(f"params: both releases refuse this set-up: {sides[1].refusal}")
        answer = Answer("diff", "conforms", "", subjects=[subject.describe() for subject in subjects])
        _compare(answer, *sides, data.feature_names)
        if not any(side.refusal for side in sides):
            answer.drift = _drift(*sides)
            for saver, loader in (sides, sides[::-1]):
                _cross_load(answer, saver, loader, inputs)
    if sides[0].trained.difference(sides[1].trained):
        answer.causes = Search(data, parsed, rounds, progress).causes(sides[0].trained, sides[1].trained)
        answer.findings[0].cause = next((cause.summary for cause in answer.causes if cause.quirk), None)
    _conclude(answer, *sides, strict)
    if categorical := list(dataset.coder.names):
        answer.subjects[0].notes.append(
            f"Both releases got the same codes for the names in {listed(categorical)}."
        )
    if setup.stops_early:
        answer.subjects[0].notes.append(
            f"Early stopping was left out: both releases trained {rounds} rounds."
        )
    return answer.finish(
        started, data=dataset.describe(), features=data.feature_names, params=raw, rounds=rounds
    )


def _rounds(asked: int | None, setup: Setup, given: Any) -> int:
    if setup.custom or setup.after_loading:
        why = "a custom objective cannot be sent to another process" if setup.custom else LOST
        raise InputError(f"params: {why}")
    held = given.num_boosted_rounds() if hasattr(given, "num_boosted_rounds") else setup.rounds
    rounds = held if asked is None else asked
    if rounds is None or rounds < 1:
        raise InputError("rounds: say how many rounds to train, 1 or more")
    return rounds


def _with_classes(setup: Setup, data: DMatrix) -> Json:
    """XGBClassifier.fit counts the classes itself, so get_params() has no num_class."""
    params, objective = dict(setup.params), str(setup.params.get("objective"))
    if data.label is None or data.label.shape[1] > 1 or int(params.get("num_class", 0)):
        return params
    classes = int(data.label.max()) + 1
    if setup.from_wrapper and objective.startswith("binary:") and classes > 2:
        objective = params["objective"] = "multi:softprob"
    return params | ({"num_class": classes} if objective.startswith("multi:") else {})


def _for_xgboost(raw: Json, parsed: Params) -> Json:
    """Lists in the one spelling that every release reads."""
    lists = {
        "monotone_constraints": f"({','.join(map(str, parsed.monotone_constraints))})",
        "interaction_constraints": json.dumps(parsed.interaction_constraints)
        if parsed.interaction_constraints is not None
        else "",
        "eval_metric": list(parsed.eval_metric),
        "updater": ",".join(parsed.updater),
    }
    if (
        parsed.base_score
        and len(set(parsed.base_score)) == 1
        and np.ndim(raw["base_score"]) + ("[" in str(raw["base_score"]))
    ):
        lists["base_score"] = str(parsed.base_score[0])
    return {name: lists.get(name, value) for name, value in raw.items()}


def _probe_inputs(data: DMatrix) -> Json:
    names = (*PER_ROW, "weight", "feature_weights", "feature_types")
    info = {name: getattr(data, name) for name in names if getattr(data, name) is not None}
    if data.group_starts is not None:
        info["group"] = data.get_group()
    return {
        "x": data.features.values if isinstance(data.features, Dense) else asdict(data.features),
        "info": info,
    }


def _train(subject: Subject, inputs: Json, params: Json, rounds: int) -> Side:
    try:
        seen = subject.run(probes.train_setup, **inputs, params=params, rounds=rounds)
    except Refused as error:
        return Side(subject, Trained(subject.release), refusal=" ".join(str(error).split()))
    except (Crashed, Unsupported) as error:
        raise InputError(f"{subject.name} could not train: {error}") from None
    trained = Trained(subject.release, read_model(seen["saved"])[0], seen["prediction"])
    return Side(subject, trained, seen["saved"], seen["metrics"])


def _compare(answer: Answer, old: Side, new: Side, names: list[str] | None) -> None:
    if not (found := old.trained.difference(new.trained)):
        return
    if old.trained.model and new.trained.model:
        answer.findings.append(found.finding(old.trained.model, new.trained.model, names))
    else:
        side = old if old.refusal else new
        answer.findings.append(
            Finding(found.rule, f"{side.subject.name} refuses this set-up: {side.refusal}")
        )


def _drift(old: Side, new: Side) -> Drift:
    change = _change(old.trained.prediction, new.trained.prediction)
    quantiles = list(
        zip(map(float, SHARES), np.quantile(change, SHARES, method="higher").tolist(), strict=True)
    )
    metric = next((name for name in reversed(old.metrics) if name in new.metrics), "")
    by_round = {side.subject.name: side.metrics[metric].tolist() for side in (old, new) if metric}
    return Drift(len(change), int(np.count_nonzero(change)), quantiles, metric, by_round)


def _change(old: Any, new: Any) -> Array:
    """For each row, the largest change of any output."""
    with np.errstate(invalid="ignore"):
        change = np.where(unequal(old, new), np.abs(old.astype(f64) - new), 0)
    return np.where(np.isnan(change), np.inf, change).reshape(len(old), -1).max(axis=1)


def _cross_load(answer: Answer, saver: Side, loader: Side, inputs: Json) -> None:
    name, route = loader.subject.name, f"the model saved by {saver.subject.name}"
    check = Check(CROSS_LOAD, name, "agrees", cases=1, detail=f"It scores {route} alike.")
    answer.checks.append(check)
    try:
        seen = loader.subject.run(probes.load_and_score, **inputs, saved=saver.saved)["prediction"]
    except (Refused, Crashed, Unsupported) as error:
        check.outcome = "crashed" if isinstance(error, Crashed) else "refused"
        check.detail = f"It cannot load {route}: {error}"
        return
    change = _change(saver.trained.prediction, seen)
    if change.any():
        moved = f"{np.count_nonzero(change):,} of {counted(len(change), 'row')} differently, by up to {change.max():.3g}"
        finding = Finding(CROSS_LOAD, f"{name} loads {route}, but scores {moved}.", subject=name)
        check.outcome, check.detail = "new discrepancy", ""
        answer.findings.append(finding)


def _conclude(answer: Answer, old: Side, new: Side, strict: bool) -> None:
    pair = f"{old.subject.name} and {new.subject.name}"
    if not answer.causes:
        answer.headline = f"{pair} train the same model."
        if answer.findings:
            answer.verdict = "differs"
            answer.headline += f" But {answer.findings[0].summary}"
        return
    answer.verdict = "differs"
    answer.headline = f"{pair} train different models." if answer.drift else answer.findings[0].summary
    if drift := answer.drift:
        largest = f", by up to {drift.quantiles[-1][1]:.3g}" if drift.rows_changed else ""
        answer.headline += (
            f" The predictions of {drift.rows_changed:,} of {counted(drift.rows, 'row')} move{largest}"
        )
        ends = [f"{values[-1]:.6g}" for values in drift.metric_by_round.values()]
        answer.headline += f"; {drift.metric} goes from {ends[0]} to {ends[1]}." if ends else "."

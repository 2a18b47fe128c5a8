"""A user's set-up, trained by a real release in its own process."""

import json
import re
from dataclasses import dataclass, field

from conformance.probes import upgrades as probes
from conformance.results import Json
from conformance.subjects import Crashed, Refused, Subject, Unsupported
from conformance.user_models.differences import Trained
from refimpl.arrays import Array
from refimpl.data import PER_ROW, DMatrix
from refimpl.errors import InputError
from refimpl.features import Dense
from refimpl.model_file import read_model
from refimpl.params import parse_params


@dataclass
class Side:
    """One real release, and what it made of the set-up."""

    subject: Subject
    trained: Trained
    saved: bytes = b""
    metrics: dict[str, Array] = field(default_factory=dict)
    refusal: str = ""

    @property
    def name(self) -> str:
        return self.subject.name


def train_side(subject: Subject, data: DMatrix, params: Json, rounds: int) -> Side:
    spelled = _for_xgboost(params, data.feature_names)
    try:
        seen = subject.run(probes.train_setup, **_inputs(data), params=spelled, rounds=rounds)
    except Refused as error:
        return Side(subject, Trained(subject.release), refusal=complaint(error))
    except (Crashed, Unsupported) as error:
        raise InputError(f"{subject.name} could not train: {error}") from None
    trained = Trained(subject.release, read_model(seen["saved"])[0], seen["prediction"])
    return Side(subject, trained, seen["saved"], seen["metrics"])


def load_and_score(loader: Side, saver: Side, data: DMatrix) -> Array:
    return loader.subject.run(probes.load_and_score, **_inputs(data), saved=saver.saved)["prediction"]


def complaint(error: Exception) -> str:
    """xgboost's message, without the time and the line of its source."""
    return " ".join(re.sub(r"^\w+: \[[\d:]+\] \S+:\d+:", "", str(error)).split())


def _for_xgboost(params: Json, feature_names: list[str] | None) -> Json:
    """Lists in the one spelling that every release reads, with features by number."""
    parsed = parse_params(params, feature_names)
    groups = parsed.interaction_constraints
    lists = {
        "monotone_constraints": f"({','.join(map(str, parsed.monotone_constraints))})",
        "interaction_constraints": "" if groups is None else json.dumps(groups),
        "eval_metric": list(parsed.eval_metric),
        "updater": ",".join(parsed.updater),
    }
    return {name: lists.get(name, value) for name, value in params.items()}


def _inputs(data: DMatrix) -> Json:
    names = (*PER_ROW, "weight", "feature_weights", "feature_types")
    info = {name: getattr(data, name) for name in names if getattr(data, name) is not None}
    if data.group_starts is not None:
        info["group"] = data.get_group()
    if isinstance(data.features, Dense):
        return {"x": data.features.values, "info": info}
    parts = {name: getattr(data.features, name) for name in ("values", "rows", "starts", "shape")}
    return {"x": parts, "info": info}

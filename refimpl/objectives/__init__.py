"""The objectives, by name."""

from typing import Any

from refimpl.errors import InputError, NotModelledError
from refimpl.objectives import classification, quantiles, ranking, regression, survival
from refimpl.objectives.base import UNSET, Objective
from refimpl.params import Params
from refimpl.releases import Release

OBJECTIVES: dict[str, type[Objective]] = {
    "reg:squarederror": regression.SquaredError,
    "reg:squaredlogerror": regression.SquaredLogError,
    "reg:pseudohubererror": regression.PseudoHuber,
    "reg:gamma": regression.Gamma,
    "reg:tweedie": regression.Tweedie,
    "count:poisson": regression.Poisson,
    "reg:logistic": classification.Logistic,
    "binary:logistic": classification.Logistic,
    "binary:logitraw": classification.LogitRaw,
    "binary:hinge": classification.Hinge,
    "multi:softprob": classification.Softmax,
    "multi:softmax": classification.Softmax,
    "reg:absoluteerror": quantiles.AbsoluteError,
    "reg:quantileerror": quantiles.QuantileError,
    "reg:expectileerror": quantiles.ExpectileError,
    "survival:cox": survival.Cox,
    "survival:aft": survival.AcceleratedFailureTime,
    "rank:pairwise": ranking.Pairwise,
    "rank:ndcg": ranking.NDCG,
    "rank:map": ranking.MeanAveragePrecision,
}
OLD_NAMES = {"reg:linear": "reg:squarederror"}


def make_objective(params: Params, release: Release) -> Objective:
    name = OLD_NAMES.get(params.objective, params.objective)
    if name not in OBJECTIVES:
        raise NotModelledError(f"objective: {name!r} is not one of {', '.join(OBJECTIVES)}")
    return OBJECTIVES[name](name, params, release)


def saved_params(saved: dict[str, Any]) -> dict[str, Any]:
    """The raw parameters in the objective entry of a model file."""
    if not isinstance(saved, dict) or not isinstance(saved.get("name"), str):
        raise InputError("objective: the entry has no name")
    sections = [section for section in saved.values() if isinstance(section, dict)]
    given = {name: value for section in sections for name, value in section.items() if value != str(UNSET)}
    return given | {"objective": saved["name"]}

"""The evaluation metrics, by name."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from refimpl.arrays import EPSILON, Array, f32, f64
from refimpl.elementary import ordered_sum
from refimpl.errors import InputError, NotModelledError
from refimpl.metrics import curves, ranking, rowwise
from refimpl.objectives import Objective, survival
from refimpl.objectives.base import labels, require, row_weights
from refimpl.objectives.quantiles import alphas
from refimpl.objectives.queries import Queries
from refimpl.objectives.segments import Segments
from refimpl.params import Params
from refimpl.releases import Quirk, Release

if TYPE_CHECKING:
    from refimpl.data import DMatrix


@np.errstate(all="ignore")
def evaluate(
    name: str, margin: Array, data: DMatrix, objective: Objective, params: Params
) -> tuple[str, float]:
    """The name that xgboost prints for the metric `name`, and its value."""
    kind, suffix = _split(name)
    if kind not in METRICS or (kind == "expectile" and Quirk.NO_EXPECTILE in objective.release):
        raise NotModelledError(f"eval_metric: xgboost {objective.release} has no metric called {name!r}")
    task = Task(kind, suffix, objective.for_metrics(margin), data, objective, params)
    value = float(METRICS[kind](task))
    if kind in ("error", "tweedie-nloglik", "ams"):
        is_plain = not suffix or (kind == "error" and task.number() == 0.5)
        return kind if is_plain else f"{kind}@{task.number():g}", value
    return name if METRICS[kind] is _by_query else kind, value


def higher_is_better(name: str, release: Release) -> bool:
    """The direction in which early stopping reads a metric, also a custom one: it goes by the name."""
    if name.startswith(("ams@", "interval-regression-accuracy")):
        return Quirk.STOPPING_MINIMISES_SCORES not in release
    return name != "mape" and name.startswith(("auc", "pre", "map", "ndcg"))


def _split(name: str) -> tuple[str, str]:
    kind, at, suffix = name.partition("@")
    return (kind[:-1], "-") if not at and kind.endswith("-") else (kind, suffix)


@dataclass
class Task:
    kind: str
    suffix: str
    p: Array
    data: DMatrix
    objective: Objective
    params: Params

    def refuse(self, reason: str) -> InputError:
        return InputError(f"eval_metric: {self.kind} {reason}")

    def number(self) -> np.float32:
        try:
            return f32(self.suffix)
        except ValueError:
            raise self.refuse("needs a number after @") from None

    def labels(self, outputs: int | None = None) -> Array:
        """One column for each prediction, or a single one that serves `outputs` predictions."""
        y = labels(self.data)
        if y.shape != self.p.shape if outputs is None else (y.shape[1], self.p.shape[1]) != (1, outputs):
            raise self.refuse(f"cannot compare {self.p.shape[1]} outputs with {y.shape[1]} label columns")
        return y

    def mean(self, losses: Array) -> float:
        w = row_weights(self.data, self.kind)
        total = w.sum(dtype=f64) * losses.shape[1]
        return (losses * w).sum(dtype=f64) / (total if total or self.kind in rowwise.BY_CLASS else 1)


def _plain(task: Task) -> float:
    mean = task.mean(rowwise.PLAIN[task.kind](task.labels(), task.p))
    return np.sqrt(mean) if task.kind in ("rmse", "rmsle") else mean


def _by_class(task: Task) -> float:
    count = task.p.shape[1]
    y = task.labels(count)
    require("label", y, (y > -1) & (y < count), f"must be a class from 0 to {count - 1} for {task.kind}")
    return task.mean(rowwise.BY_CLASS[task.kind](y.astype(np.intp), task.p))


def _tweedie(task: Task) -> float:
    if not 1 <= task.number() < 2:
        raise task.refuse("needs a power of at least 1 and below 2")
    return task.mean(rowwise.tweedie(task.labels(), task.p, task.number()))


def _by_alpha(task: Task) -> float:
    name = f"{task.kind}_alpha"
    alpha = alphas(task.kind, name, getattr(task.params, name), ascending=False)
    loss = rowwise.pinball if task.kind == "quantile" else rowwise.expectile
    return task.mean(loss(task.labels(None if len(alpha) == 1 else len(alpha)), task.p, alpha))


def _cox(task: Task) -> float:
    y = task.labels(1)[:, 0]
    order, ties = survival.by_time(y)
    hazard = task.p[order, 0].astype(f64)
    at_risk = survival.risk_sets(hazard, ties, ordered_sum(task.p[:, 0]), task.objective.release)
    return np.log(at_risk / hazard)[y[order] > 0].sum() / (y > 0).sum()


def _aft(task: Task) -> float:
    params = task.params
    if Quirk.DEFAULT_AFT_METRIC_IGNORES_SCALE in task.objective.release and not params.eval_metric:
        params = replace(params, aft_loss_distribution_scale=f32(1))
    return task.mean(survival.aft_loss(task.p[:, 0], task.data, params)[:, None])


def _interval_accuracy(task: Task) -> float:
    (lower, upper), time = survival.bounds(task.data), np.exp(task.p[:, 0], dtype=f64)
    return task.mean(((lower <= time) & (time <= upper))[:, None])


def _by_query(task: Task) -> float:
    queries, release = Queries(task.data), task.objective.release
    if not re.fullmatch(r"([1-9]\d*)?-?", task.suffix):
        raise task.refuse("takes a positive whole number after @")
    # A ranker hands its own parameters to its default ndcg, and to no other metric.
    is_rankers_own = task.kind == "ndcg" and not task.params.eval_metric
    whole_list = 32 if Quirk.RANK_METRICS_STOP_AT_32 in release and not is_rankers_own else np.inf
    exponential = task.params.ndcg_exp_gain or (
        Quirk.NDCG_METRIC_IGNORES_GAIN in release and not is_rankers_own
    )
    y = task.labels(1)[queries.descending(task.p[:, 0]), 0]
    scores = ranking.query_scores(
        task.kind, y, queries, float(task.suffix.rstrip("-") or whole_list), exponential
    )
    empty = float(not task.suffix.endswith("-"))
    unweighted = task.kind == "ndcg" and Quirk.NDCG_EMPTY_QUERY_UNWEIGHTED in release
    weighted = np.where(
        np.isnan(scores), empty * (1 if unweighted else queries.weight), scores * queries.weight
    )
    mean = weighted.sum() / (queries.weight.sum(dtype=f64) or 1)
    if mean > 1 + EPSILON:
        raise task.refuse(f"comes to {mean:g} with these query weights, and xgboost refuses a value above 1")
    return min(mean, 1)


def _area(task: Task) -> float:
    if task.data.group_starts is not None:
        return _area_by_query(task)
    y, w, outputs = labels(task.data), row_weights(task.data, task.kind), task.p.shape[1]
    if y.shape[1] > 1 and Quirk.NO_MULTI_LABEL_AUC in task.objective.release:
        raise task.refuse(f"takes one label column in xgboost {task.objective.release}")
    is_one_against_rest = y.shape[1] == 1 < outputs
    y = (y == np.arange(outputs)).astype(f32) if is_one_against_rest else task.labels()
    columns = Segments(np.full(outputs, len(y)))
    areas = curves.areas(task.kind, y.T.ravel(), task.p.T.ravel(), np.tile(w[:, 0], outputs), columns)
    share = (y * w).sum(axis=0, dtype=f64) if is_one_against_rest and task.kind == "auc" else np.ones(outputs)
    return (areas * share).sum() / share.sum()


def _area_by_query(task: Task) -> float:
    """A plain mean over the queries that have a value: their weights cancel."""
    queries, y, p = Queries(task.data), task.labels(1)[:, 0], task.p[:, 0]
    if task.kind == "auc":
        areas = curves.concordance(
            y, p, queries, Quirk.RANK_AUC_COUNTS_EQUAL_LABELS in task.objective.release
        )
        areas *= queries.weight != 0
    else:
        areas = curves.areas(task.kind, y, p, queries.weight[queries.of_row], queries)
    return np.nansum(areas) / (~np.isnan(areas)).sum()


METRICS: dict[str, Callable[[Task], float]] = {
    **dict.fromkeys(rowwise.PLAIN, _plain),
    **dict.fromkeys(rowwise.BY_CLASS, _by_class),
    **dict.fromkeys(("quantile", "expectile"), _by_alpha),
    **dict.fromkeys(("ndcg", "map", "pre"), _by_query),
    **dict.fromkeys(("auc", "aucpr"), _area),
    "error": lambda task: task.mean(
        rowwise.error(task.labels(), task.p, task.number() if task.suffix else f32(0.5))
    ),
    "mphe": lambda task: task.mean(rowwise.pseudo_huber(task.labels(), task.p, task.params.huber_slope)),
    "tweedie-nloglik": _tweedie,
    "cox-nloglik": _cox,
    "aft-nloglik": _aft,
    "interval-regression-accuracy": _interval_accuracy,
    "ams": lambda task: curves.median_significance(
        task.labels(1)[:, 0], task.p[:, 0], row_weights(task.data, "ams")[:, 0], task.number()
    ),
}

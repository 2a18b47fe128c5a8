"""Cox's proportional hazards, and accelerated failure time."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.elementary import erf, exp, log, ordered_sum
from refimpl.errors import InputError
from refimpl.objectives.base import LogLink, Pair, labels, require, row_weights
from refimpl.objectives.segments import Segments
from refimpl.params import Params
from refimpl.random import Engine
from refimpl.releases import Quirk, Release

if TYPE_CHECKING:
    from refimpl.data import DMatrix

LARGEST = 15.0  # of AFT's |g| and h
LEAST_HESSIAN = 1e-16
LEAST_LIKELIHOOD = 1e-12


def by_time(y: Array) -> tuple[Array, Segments]:
    """The order of the rows by |y|, and its runs of equal times."""
    order = np.argsort(abs(y), kind="stable")
    return order, Segments(np.array([len(y)])).runs(abs(y[order]))


def risk_sets(hazard: Array, ties: Segments, total: float, release: Release) -> Array:
    """For rows in time order: the hazard of all rows that last at least as long."""
    leaving = ties.total(hazard)
    if Quirk.COX_RISK_SET_BY_SUBTRACTION in release:
        return np.cumsum(np.append(total, -leaving[:-1]))[ties.of_row]
    return np.cumsum(leaving[::-1])[::-1][ties.of_row]


class Cox(LogLink):
    """Σ (ln D − m) over the events (y > 0), where D is the sum of e^m over the risk set."""

    default_metric = "cox-nloglik"
    several_targets = False

    @np.errstate(all="ignore")
    def gradient(self, margin: Array, data: DMatrix, iteration: int, engine: Engine) -> Pair:
        y = labels(data)[:, 0]
        order, ties = by_time(y)
        m, event = margin[order, 0], y[order] > 0
        hazard = exp(m, dtype=f64)
        at_risk = risk_sets(hazard, ties, ordered_sum(exp(m)), self.release)
        first, second = (np.cumsum(np.where(event, 1 / at_risk**power, 0)) for power in (1, 2))
        if Quirk.COX_TIES_BY_ROW_ORDER not in self.release:
            first, second = ties.last(first)[ties.of_row], ties.last(second)[ties.of_row]
        g, h, w = np.empty_like(margin), np.empty_like(margin), row_weights(data)[order, 0]
        g[order, 0], h[order, 0] = (
            (hazard * first - event) * w,
            (hazard * first - hazard * hazard * second) * w,
        )
        return g, h


def normal(z: Array) -> tuple[Array, ...]:
    density = exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return density, -z * density, (z * z - 1) * density


def logistic(z: Array) -> tuple[Array, ...]:
    u = exp(z)
    density = u / (1 + u) ** 2
    return density, density * (1 - u) / (1 + u), density * (u * u - 4 * u + 1) / (1 + u) ** 2


def extreme(z: Array) -> tuple[Array, ...]:
    u = exp(z)
    density = u * exp(-u)
    return density, (1 - u) * density, (u * u - 3 * u + 1) * density


# For each distribution: its density with two derivatives, and its distribution function.
DISTRIBUTIONS = {
    "normal": (normal, lambda z: (1 + erf(z / math.sqrt(2))) / 2),
    "logistic": (logistic, lambda z: exp(z) / (1 + exp(z))),
    "extreme": (extreme, lambda z: 1 - exp(-exp(z))),
}


def bounds(data: DMatrix) -> Pair:
    if data.label_lower_bound is None or data.label_upper_bound is None:
        missing = "label_lower_bound" if data.label_lower_bound is None else "label_upper_bound"
        raise InputError(f"{missing}: accelerated failure time needs one for each row")
    return data.label_lower_bound.astype(f64), data.label_upper_bound.astype(f64)


@np.errstate(all="ignore")
def likelihood(m: Array, lower: Array, upper: Array, params: Params) -> tuple[Array, ...]:
    """L, L′ and L″ in z = (ln y − m)/s, then whether z > 0. L is f(z), or ΔF(z) if censored."""
    density, distribution = DISTRIBUTIONS[params.aft_loss_distribution]
    censored = lower != upper
    low, high = (
        (log(np.maximum(y, 0)) - m) / f64(params.aft_loss_distribution_scale) for y in (lower, upper)
    )
    # Far out in a tail, ∞·0 and ∞/∞ stand for the limits: 0 for a density, 1 for a distribution function.
    at_high = np.nan_to_num(density(high))
    terms = at_high.copy()
    above, below = (np.nan_to_num(distribution(z[censored]), nan=1) for z in (high, low))
    terms[0, censored] = above - below
    terms[1:, censored] = at_high[:2, censored] - np.nan_to_num(density(low[censored]))[:2]
    return *terms, np.where(np.isinf(upper), low, high) > 0


@np.errstate(all="ignore")
def aft_loss(m: Array, data: DMatrix, params: Params) -> Array:
    lower, upper = bounds(data)
    per_unit_time = np.where(lower == upper, params.aft_loss_distribution_scale * lower, 1)
    return -log(np.fmax(likelihood(m, lower, upper, params)[0] / per_unit_time, LEAST_LIKELIHOOD))


class AcceleratedFailureTime(LogLink):
    """−ln L, where ln y = m + s·z and z has a standard distribution."""

    default_metric = "aft-nloglik"
    section = ("aft_loss_param", "aft_loss_distribution", "aft_loss_distribution_scale")

    def configure(self) -> None:
        if self.params.aft_loss_distribution_scale <= 0:
            raise InputError("aft_loss_distribution_scale: must be positive")

    def num_outputs(self, data: DMatrix) -> int:
        return 1

    def validate(self, data: DMatrix) -> None:
        lower, upper = bounds(data)
        require("label_lower_bound", lower, lower < np.inf, "must be a finite time")
        require("label_upper_bound", upper, upper > 0, "must be positive")
        require("label_upper_bound", upper, upper >= lower, "must not be below label_lower_bound")
        self.check_weights(data)

    @np.errstate(all="ignore")
    def gradient(self, margin: Array, data: DMatrix, iteration: int, engine: Engine) -> Pair:
        (lower, upper), s = bounds(data), f64(self.params.aft_loss_distribution_scale)
        value, slope, bend, late = likelihood(margin[:, 0], lower, upper, self.params)
        g = slope / (s * value)
        h = (slope * slope - value * bend) / np.where(lower == upper, s * s * value * value, (s * value) ** 2)
        # Where L has underflowed: the limits of g and h for a label far above the prediction, and far below.
        limits = {
            "normal": [[-LARGEST, 1 / s**2], [LARGEST, 1 / s**2]],
            "logistic": [[-1 / s, 0], [1 / s, 0]],
            "extreme": [[-LARGEST, LARGEST], [1 / s, 0]],
        }[self.params.aft_loss_distribution]
        limit = np.where(late[:, None], *limits) * ~np.where(late, lower <= 0, np.isinf(upper))[:, None]
        g = np.clip(np.where(np.isfinite(g), g, limit[:, 0]), -LARGEST, LARGEST)
        h = np.clip(np.where(np.isfinite(h), h, limit[:, 1]), LEAST_HESSIAN, LARGEST)
        return g.astype(f32)[:, None] * row_weights(data), h.astype(f32)[:, None] * row_weights(data)

    @np.errstate(over="ignore")
    def transform(self, margin: Array) -> Array:
        return exp(margin, dtype=f64).astype(f32)

    def for_metrics(self, margin: Array) -> Array:
        return margin

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        return self.shared(np.array([0.5], f32))

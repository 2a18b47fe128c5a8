"""Losses for two classes and for many."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from refimpl.arrays import EPSILON, Array, f32, f64
from refimpl.elementary import exp, log, sigmoid
from refimpl.errors import InputError
from refimpl.objectives import base
from refimpl.objectives.base import MeanIntercept, Objective, Pair, require
from refimpl.random import Engine
from refimpl.releases import Quirk

if TYPE_CHECKING:
    from refimpl.data import DMatrix

LEAST_HESSIAN = f32(1e-16)
LEAST_NORMAL = np.finfo(f32).tiny


class Logistic(MeanIntercept):
    """−y·ln p − (1 − y)·ln(1 − p), with p = σ(m)"""

    section = base.POSITIVE_WEIGHT

    def configure(self) -> None:
        self.default_metric = "rmse" if self.name == "reg:logistic" else "logloss"

    def check_labels(self, y: Array) -> None:
        require("label", y, (y >= 0) & (y <= 1), f"must be between 0 and 1 for {self.name}")

    def derivatives(self, m: Array, y: Array) -> Pair:
        p = sigmoid(m)
        return p - y, np.maximum(p * (1 - p), LEAST_HESSIAN)

    def transform(self, margin: Array) -> Array:
        return sigmoid(margin)

    def start_margin(self, base_score: Array) -> Array:
        p = base_score
        if Quirk.CONSTANT_LABEL_REFUSED in self.release:
            require("base_score", p, (p > 0) & (p < 1), f"must be above 0 and below 1 for {self.name}")
            return _logit(p)
        require("base_score", p, (p >= 0) & (p <= 1), f"must be between 0 and 1 for {self.name}")
        return _logit(np.clip(p, EPSILON, 1 - EPSILON))


class LogitRaw(Logistic):
    """The logistic loss with margins as predictions, so that base_score is a margin too."""

    transform, start_margin = Objective.transform, Objective.start_margin

    def for_metrics(self, margin: Array) -> Array:
        return margin if Quirk.LOGITRAW_METRICS_SEE_MARGINS in self.release else sigmoid(margin)

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        estimate = super().intercept(data, engine)
        is_margin = abs(self.params.scale_pos_weight - 1) > EPSILON
        if is_margin or Quirk.LOGITRAW_INTERCEPT_IS_PROBABILITY in self.release:
            return estimate
        return _logit(np.clip(estimate, EPSILON, 1 - EPSILON))


def _logit(p: Array) -> Array:
    return -log(1 / p - 1)


class Hinge(Objective):
    """max(0, 1 − t·m), with t = 2y − 1. The hessian is 1 where the loss has a slope."""

    default_metric = "error"
    exact_arithmetic = True

    def weighted(self, m: Array, y: Array, w: Array | None) -> Pair:
        sign, weight = y.astype(f64) * 2 - 1, f32(1) if w is None else w
        sloped = m * sign < 1
        return np.where(sloped, -sign * weight, 0), np.where(sloped, weight, LEAST_NORMAL)

    def transform(self, margin: Array) -> Array:
        return (margin > 0).astype(f32)


class Softmax(Objective):
    """−ln p_y, with p = softmax(m). The hessian is twice the diagonal of the true one."""

    default_metric = "mlogloss"
    several_targets = False
    section = ("softmax_multiclass_param", "num_class")

    def configure(self) -> None:
        if self.params.num_class < 1:
            raise InputError(f"num_class: {self.name} needs the number of classes")

    def num_outputs(self, data: DMatrix) -> int:
        return self.params.num_class

    def check_labels(self, y: Array) -> None:
        whole = (y == np.floor(y)) | (Quirk.FRACTIONAL_CLASSES in self.release)
        count = self.params.num_class
        require(
            "label", y, whole & (y >= 0) & (y < count), f"must be a class from 0 to {count - 1} (num_class)"
        )

    def weighted(self, m: Array, y: Array, w: Array | None) -> Pair:
        p = _softmax(m, LEAST_NORMAL if Quirk.SOFTMAX_UNDERFLOWS in self.release else -np.inf)
        g, h = p - (np.arange(len(p), dtype=f32)[:, None] == y.T), 2 * p * (1 - p)
        if w is not None:
            g, h = g * w.T, h * w.T
        return g.T, np.fmax(h, LEAST_HESSIAN).T

    @np.errstate(invalid="ignore")
    def for_metrics(self, margin: Array) -> Array:
        return np.ascontiguousarray(_softmax(margin, -np.inf).T)

    def transform(self, margin: Array) -> Array:
        if self.name == "multi:softprob":
            return self.for_metrics(margin)
        return margin.argmax(axis=1, keepdims=True).astype(f32)

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        """The logarithms of the class shares, centred."""
        if Quirk.SCALAR_INTERCEPT in self.release:
            return np.array([0.5], f32)
        if (total := base.total_weight(data)) < EPSILON:
            raise InputError("weight: the class shares cannot be estimated from a total weight of 0")
        counts = np.zeros(self.params.num_class, f32)
        np.add.at(counts, base.labels(data).astype(np.intp), base.row_weights(data))
        shares = (counts * f64(1 / total)).astype(f32)
        if Quirk.SOFTMAX_INTERCEPT_IS_PROBABILITY in self.release:
            return shares
        logarithms = log(shares + EPSILON, dtype=f64).astype(f32)
        return logarithms - base.mean32(logarithms)


def _softmax(margin: Array, least_shift: float) -> Array:
    """Probabilities as (classes, rows): NumPy is slow along a short last axis."""
    m = np.ascontiguousarray(margin.T)
    powers = exp(m - m.max(axis=0, initial=least_shift))
    return powers / powers.sum(axis=0, dtype=f64).astype(f32)

"""Absolute, quantile and expectile error. Here r = m − y."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from refimpl.arrays import EPSILON, Array, f32, f64
from refimpl.elementary import expm1, log, ordered_sum, sigmoid, softplus, tanh
from refimpl.errors import InputError
from refimpl.objectives.base import (
    Objective,
    Pair,
    label_mean,
    labels,
    newton_step,
    row_weights,
    total_weight,
)
from refimpl.objectives.segments import Segments
from refimpl.random import Engine
from refimpl.releases import Quirk

if TYPE_CHECKING:
    from refimpl.data import DMatrix

BANDWIDTH = f32(0.04)  # of the smoothed quantile loss, as a share of the residual scale


def quantile(values: Array, weight: Array | None, groups: Segments, alpha: float) -> Array:
    """Of each group: with weights, the first value to reach α·Σw; without, interpolated at rank α(n + 1)."""
    order = groups.descending(-values)
    values, last = values[order], groups.sizes - 1
    if weight is not None:
        reached = groups.running(weight[order])
        needed = (groups.last(reached) * f64(alpha)).astype(f32)
        return values[
            groups.starts + np.minimum(groups.total(reached < needed[groups.of_row]), last).astype(int)
        ]
    rank = np.clip(f64(alpha) * (groups.sizes + 1) - 1, 0, last)
    below = values[groups.starts + np.floor(rank).astype(int)]
    above = values[groups.starts + np.ceil(rank).astype(int)]
    return (below + rank % 1 * (above - below)).astype(f32)


def residual_scale(r: Array, data: DMatrix) -> Array:
    """(mean √|r|)², which a few outliers hardly move."""
    if (total := total_weight(data)) < 1e-6:
        return np.zeros(r.shape[1], f32)
    return ((ordered_sum(row_weights(data) * np.sqrt(abs(r))) / total) ** 2).astype(f32)


def alphas(objective_or_metric: str, name: str, values: tuple[np.float32, ...], ascending: bool) -> Array:
    if not values:
        raise InputError(f"{name}: {objective_or_metric} needs at least one")
    if ascending and list(values) != sorted(values):
        raise InputError(f"{name}: must be in ascending order")
    return np.array(values, f32)


class Kinked(Objective):
    """A loss with a kink at r = 0: either smoothed, or given its slope and h = 1, with each leaf refitted."""

    def configure(self) -> None:
        self.refits_leaves = self.constant_hessian = self.exact_arithmetic = Quirk.LEAF_REFIT in self.release

    def alpha(self, output: int) -> float:
        return 0.5

    def refit(self, residual: Array, weight: Array | None, leaf_of_row: Array, output: int) -> Pair:
        leaves, sizes = np.unique(leaf_of_row, return_counts=True)
        rows = np.argsort(leaf_of_row, kind="stable")
        weight = None if weight is None else weight[rows]
        return leaves, quantile(residual[rows], weight, Segments(sizes), self.alpha(output))

    def label_quantiles(self, data: DMatrix) -> Array:
        columns = np.broadcast_to(labels(data), (data.num_row(), self.num_outputs(data))).T
        everything = Segments(np.array([data.num_row()]))
        return np.hstack([quantile(y, data.weight, everything, self.alpha(k)) for k, y in enumerate(columns)])


class AbsoluteError(Kinked):
    """|r|, smoothed to s·√(s² + r²); h is that of the parabola that touches it from above."""

    default_metric = "mae"

    @np.errstate(all="ignore")
    def gradient(self, margin: Array, data: DMatrix, iteration: int, engine: Engine) -> Pair:
        r, w = margin - labels(data), row_weights(data)
        if self.refits_leaves:
            return np.sign(r) * w, np.ones_like(r) * w
        scale = residual_scale(r, data)
        norm = np.hypot(scale, r)
        curvature = np.where(norm > 0, scale / norm, 1)
        return w * r * curvature, w * curvature

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        scalar = Quirk.SCALAR_INTERCEPT in self.release
        if (total := f64(total_weight(data))) < 1e-6:
            return np.array([0.5], f32) if scalar else np.zeros(self.num_outputs(data), f32)
        if self.refits_leaves:
            # The medians are averaged over the workers, which rounds them even when there is only one.
            scaled = (self.shared(self.label_quantiles(data)) * total).astype(f32)
            return (scaled / total if scalar else scaled * (1 / total)).astype(f32)
        mean = label_mean(data)
        return self.shared(mean + newton_step(*self.gradient(mean[None, :], data, 0, engine)))


class QuantileError(Kinked):
    """max(−α·r, (1 − α)·r), one output for each α. Smoothing turns the step in its slope into a tanh."""

    default_metric = "quantile"
    several_targets = False
    section = ("quantile_loss_param", "quantile_alpha")

    def configure(self) -> None:
        super().configure()
        self.alphas = alphas(self.name, "quantile_alpha", self.params.quantile_alpha, not self.refits_leaves)

    def alpha(self, output: int) -> float:
        return float(self.alphas[output])

    def num_outputs(self, data: DMatrix) -> int:
        return len(self.alphas)

    @np.errstate(all="ignore")
    def gradient(self, margin: Array, data: DMatrix, iteration: int, engine: Engine) -> Pair:
        r, w = margin - labels(data), row_weights(data)
        if self.refits_leaves:
            return np.where(r >= 0, 1 - self.alphas, -self.alphas) * w, np.ones_like(r) * w
        scale = residual_scale(r, data)
        x = r / (BANDWIDTH * scale)
        step = tanh(x)
        g = scale / 2 * (step + 1 - 2 * self.alphas)
        h = 0.5 / BANDWIDTH * np.fmax(np.where(x == 0, 1, step / x), f32(3e-4))
        counted = (scale > 0) & (w != 0)
        return np.where(counted, w * g, 0), np.where(counted, w * h, 0)

    def transform(self, margin: Array) -> Array:
        return margin if self.refits_leaves else np.sort(margin, axis=1)

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        estimate, total = self.shared(self.label_quantiles(data)), f64(total_weight(data))
        if Quirk.SCALAR_INTERCEPT in self.release:
            return (estimate * total / (total + EPSILON)).astype(f32)
        return estimate


class ExpectileError(Objective):
    """Σ a·(e − y)²/2 over the expectiles e, with a = 1 − α above the label and α below it.

    They cannot cross: each margin after the first gives the gap to the one before, through softplus.
    """

    default_metric = "expectile"
    several_targets = False
    section = ("expectile_loss_param", "expectile_alpha")

    def configure(self) -> None:
        if Quirk.NO_EXPECTILE in self.release:
            raise InputError(f"objective: xgboost {self.release} does not have {self.name}")
        self.alphas = alphas(self.name, "expectile_alpha", self.params.expectile_alpha, ascending=True)

    def num_outputs(self, data: DMatrix) -> int:
        return len(self.alphas)

    def separately(self, r: Array, w: Array | None) -> Pair:
        """g and h in the expectiles themselves."""
        side, weight = np.where(r >= 0, 1 - self.alphas, self.alphas), f32(1) if w is None else w
        return side * r * weight, side * weight

    def weighted(self, m: Array, y: Array, w: Array | None) -> Pair:
        g, h = (
            np.stack([ordered_sum(terms.T[k:], f32) for k in range(len(self.alphas))], axis=1)
            for terms in self.separately(self.transform(m) - y, w)
        )
        slope = sigmoid(m)
        slope[:, 0] = 1
        return slope * g, slope * slope * h

    def transform(self, margin: Array) -> Array:
        return np.cumsum(np.hstack([margin[:, :1], EPSILON + softplus(margin[:, 1:])]), axis=1)

    def start_margin(self, base_score: Array) -> Array:
        gaps = np.maximum(np.diff(np.broadcast_to(base_score, self.alphas.shape)) - EPSILON, EPSILON)
        return np.append(base_score[0], gaps + log(-expm1(-gaps)))

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        mean = label_mean(data)
        step = newton_step(*self.separately(mean - labels(data), row_weights(data)))
        return self.shared(np.maximum.accumulate(mean + step))

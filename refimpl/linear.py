"""gblinear: coordinate descent on the second-order expansion of the loss, with an elastic-net penalty."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.elementary import ordered_sum
from refimpl.errors import InputError
from refimpl.features import Features
from refimpl.introsort import STABLE_BELOW, introsort_order
from refimpl.objectives.base import row_weights
from refimpl.params import Params
from refimpl.random import Engine
from refimpl.releases import Quirk, Release

if TYPE_CHECKING:
    from refimpl.data import DMatrix

SELECTORS = {
    "shotgun": ("cyclic", "shuffle"),
    "coord_descent": ("cyclic", "shuffle", "random", "greedy", "thrifty"),
}


def _columns(features: Features) -> list[tuple[Any, Array]]:
    """The rows and values of each feature. Every round reads them all, so they stay with the table."""
    if "linear_columns" not in vars(features):
        columns = map(features.column, range(features.shape[1]))
        whole = slice(None)
        vars(features)["linear_columns"] = [
            (whole if len(x) == features.shape[0] else at, x) for at, x in columns
        ]
    return vars(features)["linear_columns"]


def linear_intercept(start_margin: Array, release: Release) -> Array:
    """The starting margin of each output, where there is no base_margin."""
    return (
        np.full_like(start_margin, start_margin[0])
        if Quirk.LINEAR_FIRST_INTERCEPT in release
        else start_margin
    )


@np.errstate(all="ignore")
def linear_margin(weights: Array, features: Features, start: Array) -> Array:
    """start + bias + Σ weight·x, added in float32 and in feature order. A missing value adds nothing."""
    margin = np.array(start.T, f32, order="C") + weights[-1, :, None]
    for output, own in zip(margin, weights[:-1].T, strict=True):
        for weight, (rows, x) in zip(own, _columns(features), strict=False):
            output[rows] += weight * x
    return np.ascontiguousarray(margin.T)


class LinearUpdater:
    """One round on one thread. `shotgun` on several threads is a race, and has no single result."""

    def __init__(self, params: Params, release: Release) -> None:
        self.params, self.release, self.name = params, release, ",".join(params.updater)
        if self.name not in SELECTORS:
            raise InputError(f"updater: gblinear takes {' or '.join(SELECTORS)}, not {self.name!r}")
        if params.feature_selector not in SELECTORS[self.name]:
            raise InputError(f"feature_selector: {params.feature_selector} needs the coord_descent updater")
        self.order: Array | None = None  # `shuffle` goes on from the last round's
        self.previous: Array | None = None
        self.order_is_arbitrary = False  # `thrifty` met a tie that another C++ library may break otherwise

    @np.errstate(all="ignore")
    def update(self, weights: Array, data: DMatrix, g: Array, h: Array, engine: Engine) -> None:
        if np.any(data.categorical):
            raise InputError("feature_types: gblinear takes no categorical features")
        tolerance = self.params.tolerance
        if tolerance and self.previous is not None and not np.any(abs(weights - self.previous) > tolerance):
            return
        self.previous = weights.copy()
        descents = [
            _Descent(self.params, data, weights[:, output], g[:, output], h[:, output])
            for output in range(weights.shape[1])
        ]
        if self.order is None:
            self.order = np.arange(len(weights) - 1)
        if self.params.feature_selector == "shuffle":
            self.order = engine.shuffled(self.order)
        for descent in descents:
            descent.move_bias(guarded=Quirk.LINEAR_BIAS_UNGUARDED not in self.release)
            for feature in self._features(descent, self.order, engine):
                descent.move(feature)

    def _features(self, descent: _Descent, order: Array, engine: Engine) -> Iterator[int]:
        count, selector = len(order), self.params.feature_selector
        picks = min(self.params.top_k or count, count - (Quirk.GREEDY_SKIPS_A_FEATURE in self.release))
        if selector == "random":
            yield from (engine.draw() % count for _ in range(count))
        elif selector == "greedy":
            yield from (int(descent.step_sizes().argmax()) for _ in range(picks))
        elif selector == "thrifty":
            sizes = descent.step_sizes()
            self.order_is_arbitrary |= count > max(STABLE_BELOW - 1, len(np.unique(sizes)))
            yield from introsort_order(-sizes)[:picks]
        else:
            yield from order


class _Descent:
    """The weights of one output, and its g as they move. Rows with a negative h take no part."""

    def __init__(self, params: Params, data: DMatrix, weights: Array, g: Array, h: Array) -> None:
        self.eta, self.columns, self.weights = f64(params.eta), _columns(data.features), weights
        self.g, self.h = np.where(h < 0, 0, g), np.maximum(h, 0)
        penalised = params.reg_lambda or params.reg_alpha
        total = ordered_sum(row_weights(data, "a gblinear penalty"))[0] if penalised else 0
        self.l2, self.l1 = f64(f32(params.reg_lambda * total)), f64(f32(params.reg_alpha * total))

    def move_bias(self, guarded: bool) -> None:
        best = -ordered_sum(self.g) / ordered_sum(self.h)
        if step := f32(self.eta * best if np.isfinite(best) or not guarded else 0):
            self.weights[-1] += step
            self.g += self.h * step

    def move(self, feature: int) -> None:
        if step := f32(self.eta * self._best_step(feature)):
            rows, x = self.columns[feature]
            self.weights[feature] += step
            self.g[rows] += self.h[rows] * x * step

    def step_sizes(self) -> Array:
        return np.fmax(abs(np.array(list(map(self._best_step, range(len(self.columns)))), f32)), 0)

    def _best_step(self, feature: int) -> float:
        """To the minimum along one weight: a Newton step, soft-thresholded so that it stops at 0."""
        (rows, x), weight = self.columns[feature], f64(self.weights[feature])
        terms = np.empty(len(x), complex)  # so that one pass adds both sums
        terms.real, terms.imag = self.g[rows] * x, self.h[rows] * x * x
        sums = ordered_sum(terms, complex)
        if sums.imag < f32(1e-5):
            return 0
        slope, curvature = sums.real + self.l2 * weight, sums.imag + self.l2
        if weight - slope / curvature >= 0:
            return max(-(slope + self.l1) / curvature, -weight)
        return min(-(slope - self.l1) / curvature, -weight)

"""Smooth losses for real labels and counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from refimpl.arrays import EPSILON, Array, f32, f64
from refimpl.elementary import exp, log1p
from refimpl.errors import InputError
from refimpl.objectives.base import POSITIVE_WEIGHT, LogLink, MeanIntercept, Objective, Pair, require
from refimpl.random import Engine
from refimpl.releases import Quirk

if TYPE_CHECKING:
    from refimpl.data import DMatrix


class SquaredError(MeanIntercept):
    """(m − y)²/2"""

    constant_hessian = exact_arithmetic = True
    section = POSITIVE_WEIGHT

    def derivatives(self, m: Array, y: Array) -> Pair:
        return m - y, f32(1)


class SquaredLogError(MeanIntercept):
    """(ln(1 + m) − ln(1 + y))²/2"""

    default_metric = "rmsle"

    def configure(self) -> None:
        self.section = POSITIVE_WEIGHT if Quirk.LOG_ERROR_USES_POS_WEIGHT in self.release else ()

    def check_labels(self, y: Array) -> None:
        require("label", y, y > -1, f"must be above -1 for {self.name}")

    def derivatives(self, m: Array, y: Array) -> Pair:
        m = np.maximum(m, f32(-1 + 1e-6))
        error = log1p(m) - log1p(y)
        h = np.maximum(((1 - error) / (m + 1).astype(f64) ** 2).astype(f32), EPSILON)
        return _misplaced(error / (m + 1), h, Quirk.LOG_ERROR_TRAINS_ONE_TARGET in self.release)

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        estimator = MeanIntercept if Quirk.LOG_ERROR_MEAN_INTERCEPT in self.release else Objective
        return estimator.intercept(self, data, engine)


class PseudoHuber(Objective):
    """δ²(√(1 + ((m − y)/δ)²) − 1)"""

    default_metric = "mphe"
    exact_arithmetic = True
    section = ("pseudo_huber_param", "huber_slope")

    def configure(self) -> None:
        if self.params.huber_slope == 0:
            raise InputError("huber_slope: must not be 0")

    def derivatives(self, m: Array, y: Array) -> Pair:
        r, slope_squared = m - y, self.params.huber_slope * self.params.huber_slope
        root = np.sqrt(1 + r * r / slope_squared)
        h = slope_squared / ((slope_squared + r * r) * root)
        return _misplaced(r / root, h, Quirk.HUBER_TRAINS_ONE_TARGET in self.release)


def _misplaced(g: Array, h: Array, quirk_is_on: bool) -> Pair:
    """With the quirk, every target is written to the first column, where the last one stays."""
    first = np.arange(g.shape[1]) == 0
    return (np.where(first, g[:, -1:], 0), np.where(first, h[:, -1:], 0)) if quirk_is_on else (g, h)


class Gamma(LogLink, MeanIntercept):
    """y·e^(−m) + m"""

    default_metric = "gamma-deviance"
    section = POSITIVE_WEIGHT

    def check_labels(self, y: Array) -> None:
        require("label", y, y > 0, f"must be positive for {self.name}")

    def derivatives(self, m: Array, y: Array) -> Pair:
        ratio = y / exp(m)
        return 1 - ratio, ratio


class Poisson(LogLink, MeanIntercept):
    """e^m − y·m. The hessian is inflated by e^max_delta_step to shorten the steps."""

    default_metric = "poisson-nloglik"
    section = ("poisson_regression_param", "max_delta_step")

    def configure(self) -> None:
        self.several_targets = Quirk.COUNTS_ONE_TARGET not in self.release

    def check_labels(self, y: Array) -> None:
        require("label", y, y >= 0, f"must not be negative for {self.name}")

    def derivatives(self, m: Array, y: Array) -> Pair:
        return exp(m) - y, exp(m + self.params.max_delta_step)


class Tweedie(Poisson):
    """−y·e^((1 − ρ)m)/(1 − ρ) + e^((2 − ρ)m)/(2 − ρ)"""

    section = ("tweedie_regression_param", "tweedie_variance_power")

    def configure(self) -> None:
        super().configure()
        self.default_metric = f"tweedie-nloglik@{float(self.params.tweedie_variance_power):g}"

    def derivatives(self, m: Array, y: Array) -> Pair:
        rho = self.params.tweedie_variance_power
        falling, rising = exp((1 - rho) * m), exp((2 - rho) * m)
        return rising - y * falling, y * (rho - 1) * falling + (2 - rho) * rising

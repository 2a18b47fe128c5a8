"""Metrics that are weighted means over rows. y is a label and p a prediction, both float32."""

import math
from collections.abc import Callable

import numpy as np

from refimpl.arrays import EPSILON, Array, f32
from refimpl.elementary import exp, log, log1p
from refimpl.objectives.base import require

LEAST = f32(1e-16)


def log_loss(y: Array, p: Array) -> Array:
    return -y * log(np.maximum(p, LEAST)) - (1 - y) * log(np.maximum(1 - p, LEAST))


def poisson(y: Array, p: Array) -> Array:
    require("label", y, y > -1, "must be above -1 for poisson-nloglik")
    counts, which = np.unique(y + 1, return_inverse=True)
    p, log_factorial = np.maximum(p, LEAST), np.array([math.lgamma(count) for count in counts], f32)
    return log_factorial[which] + p - log(p) * y


def gamma_deviance(y: Array, p: Array) -> Array:
    y, p = y + EPSILON, p + EPSILON
    return 2 * (log(p / y) + y / p - 1)


def gamma(y: Array, p: Array) -> Array:
    rate = 1 / np.maximum(p, EPSILON)
    return y * rate - log(rate)


def tweedie(y: Array, p: Array, rho: np.float32) -> Array:
    return exp((2 - rho) * log(p)) / (2 - rho) - y * exp((1 - rho) * log(p)) / (1 - rho)


def error(y: Array, p: Array, threshold: np.float32) -> Array:
    return np.where(p > threshold, 1 - y, y)


def pseudo_huber(y: Array, p: Array, slope: np.float32) -> Array:
    return slope * slope * (np.sqrt(1 + ((y - p) / slope) ** 2) - 1)


def pinball(y: Array, p: Array, alpha: Array) -> Array:
    return np.where(y >= p, alpha, alpha - 1) * (y - p)


def expectile(y: Array, p: Array, alpha: Array) -> Array:
    return np.where(p >= y, 1 - alpha, alpha) * (p - y) * (p - y)


PLAIN: dict[str, Callable[[Array, Array], Array]] = {
    "rmse": lambda y, p: (y - p) ** 2,
    "rmsle": lambda y, p: (log1p(y) - log1p(p)) ** 2,
    "mae": lambda y, p: abs(y - p),
    "mape": lambda y, p: abs((y - p) / y),
    "logloss": log_loss,
    "poisson-nloglik": poisson,
    "gamma-deviance": gamma_deviance,
    "gamma-nloglik": gamma,
}
BY_CLASS: dict[str, Callable[[Array, Array], Array]] = {
    "merror": lambda y, p: p.argmax(axis=1, keepdims=True) != y,
    "mlogloss": lambda y, p: -log(np.fmax(np.take_along_axis(p, y, axis=1), LEAST)),
}

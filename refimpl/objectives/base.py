"""What all objectives share: weights, label checks, intercept estimates and the saved form."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from refimpl.arrays import EPSILON, Array, f32, f64
from refimpl.elementary import exp, log, ordered_sum
from refimpl.errors import InputError
from refimpl.params import Params
from refimpl.random import Engine
from refimpl.releases import Quirk, Release

if TYPE_CHECKING:
    from refimpl.data import DMatrix

Pair = tuple[Array, Array]
CHUNK = 2**14  # values whose temporaries stay in the processor's cache
UNSET = 2**32 - 1  # how a file spells a count that was not given
POSITIVE_WEIGHT = ("reg_loss_param", "scale_pos_weight")


class Objective:
    """A loss. Margins, g and h are float32 (rows, outputs); m is a margin, y a label and w a weight."""

    default_metric = "rmse"
    constant_hessian = False
    exact_arithmetic = False  # g and h need only + − × ÷ √, so every platform gives the same bits
    refits_leaves = False
    several_targets = True
    section: tuple[str, ...] = ()  # the name of its entry in a file, then the parameters saved there

    def __init__(self, name: str, params: Params, release: Release) -> None:
        self.name, self.params, self.release = name, params, release
        self.configure()

    def configure(self) -> None:
        """Check the parameters, and settle what depends on them or on the release."""

    def num_outputs(self, data: DMatrix) -> int:
        return 1 if data.label is None else max(1, data.label.shape[1])

    def validate(self, data: DMatrix) -> None:
        """Refuse data that the loss is not defined on. The other methods assume that this has passed."""
        if data.label is None:
            raise InputError(f"label: {self.name} needs one for each row")
        if data.label.shape[1] > 1 and not self.several_targets:
            raise InputError(f"label: {self.name} takes one column here, not {data.label.shape[1]}")
        self.check_labels(data.label)
        self.check_weights(data)

    def check_labels(self, y: Array) -> None:
        """Any finite label will do."""

    def check_weights(self, data: DMatrix) -> None:
        row_weights(data, self.name)

    def derivatives(self, m: Array, y: Array) -> Pair:
        """g and h for a weight of 1."""
        raise NotImplementedError

    def weighted(self, m: Array, y: Array, w: Array | None) -> Pair:
        g, h = self.derivatives(m, y)
        if self.section == POSITIVE_WEIGHT and self.params.scale_pos_weight != 1:
            w = np.where(y == 1, self.params.scale_pos_weight, f32(1)) * (f32(1) if w is None else w)
        return (g, h) if w is None else (g * w, h * w)

    @np.errstate(all="ignore")
    def gradient(self, margin: Array, data: DMatrix, iteration: int, engine: Engine) -> Pair:
        g, h, y = np.empty(margin.shape, f32), np.empty(margin.shape, f32), labels(data)
        step = max(CHUNK // margin.shape[1], 256)
        for first in range(0, len(margin), step):
            rows = slice(first, first + step)
            w = None if data.weight is None else data.weight[rows, None]
            g[rows], h[rows] = self.weighted(margin[rows], y[rows], w)
        return g, h

    def transform(self, margin: Array) -> Array:
        """The prediction for a margin."""
        return margin

    def for_metrics(self, margin: Array) -> Array:
        return self.transform(margin)

    def start_margin(self, base_score: Array) -> Array:
        """The margin for a stored intercept."""
        return base_score

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        """The base_score to store: by default, the prediction after one Newton step from a margin of 0."""
        fresh = type(self)(self.name, self.params, self.release)  # so that nothing is learned from this call
        step = newton_step(*fresh.gradient(np.zeros(labels(data).shape, f32), data, 0, engine))
        return self.transform(self.shared(step))

    def shared(self, estimates: Array) -> Array:
        return mean32(estimates) if Quirk.SCALAR_INTERCEPT in self.release else estimates

    def refit(self, residual: Array, weight: Array | None, leaf_of_row: Array, output: int) -> Pair:
        """The leaves that hold rows, and their new values before eta. The residual is y − m."""
        raise NotImplementedError

    def saved(self) -> dict[str, Any]:
        values = {name: _text(getattr(self.params, name)) for name in self.section[1:]}
        return {"name": self.name} | ({self.section[0]: values} if values else {})

    def restore(self, saved: dict[str, Any]) -> None:
        """Take back what `saved` holds beyond the parameters."""


class MeanIntercept(Objective):
    """A generalised linear model, whose best constant prediction is the mean label."""

    def intercept(self, data: DMatrix, engine: Engine) -> Array:
        if self.section == POSITIVE_WEIGHT and abs(self.params.scale_pos_weight - 1) > EPSILON:
            return super().intercept(data, engine)
        return self.shared(label_mean(data))


class LogLink(Objective):
    @np.errstate(over="ignore")
    def transform(self, margin: Array) -> Array:
        return exp(margin)

    @np.errstate(divide="ignore")
    def start_margin(self, base_score: Array) -> Array:
        require("base_score", base_score, base_score >= 0, f"must not be negative for {self.name}")
        return log(base_score)


def require(field: str, values: Array, valid: Array, rule: str) -> None:
    """Raise an error that names the first of `values` that is not `valid`."""
    if not valid.all():
        place = tuple(np.argwhere(~valid)[0])
        where = "" if field == "base_score" else f" in row {place[0]}"
        raise InputError(f"{field}: {rule}, but is {values[place]:g}{where}")


def labels(data: DMatrix) -> Array:
    if data.label is None:
        raise InputError("label: the data has none")
    return data.label


def row_weights(data: DMatrix, user: str = "this objective") -> Array:
    """A column with the weight of each row, 1 if none was given."""
    if data.weight is None:
        return np.ones((data.num_row(), 1), f32)
    if len(data.weight) != data.num_row():
        raise InputError(
            f"weight: {user} needs one per row, not {len(data.weight)} for {data.num_row()} rows"
        )
    return data.weight[:, None]


def total_weight(data: DMatrix) -> float:
    return float(data.num_row() if data.weight is None else ordered_sum(data.weight))


def label_mean(data: DMatrix) -> Array:
    if (total := total_weight(data)) <= 0:
        raise InputError("weight: the intercept cannot be estimated without a row of positive weight")
    return ordered_sum(labels(data).astype(f64) / total * row_weights(data)).astype(f32)


def mean32(values: Array) -> Array:
    return ordered_sum(values / f32(len(values)), f32).reshape(1)


def newton_step(g: Array, h: Array) -> Array:
    return (-ordered_sum(g) / np.maximum(ordered_sum(h), EPSILON)).astype(f32)


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        numbers = (np.format_float_scientific(each, trim="-", exp_digits=1) for each in value)
        return f"[{','.join(numbers)}]".upper().replace("+", "")
    if isinstance(value, float | f32):
        return f"{float(value):.{9 if isinstance(value, f32) else 17}g}"
    return value if isinstance(value, str) else str(UNSET if value is None else int(value))

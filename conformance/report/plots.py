"""The geometry of line plots. `templates/plots.html` draws them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from conformance.results import XGBOOST_TIME, Benchmark, Drift

WIDTH, HEIGHT = 440, 250
LEFT, RIGHT, TOP, BOTTOM = 62, 420, 12, 204  # the edges of the plotting area
_LINES_PER_PLOT = 4  # as many as have a dash pattern of their own

Points = list[tuple[float, float]]
Ticks = dict[float, str]


@dataclass
class Plot:
    """Lines and ticks in the coordinates of the drawing."""

    title: str
    x_label: str
    lines: dict[str, Points]
    x_ticks: Ticks
    y_ticks: Ticks


def drift_plots(drift: Drift) -> list[Plot]:
    changes = {"change": [(100 * share, change) for share, change in drift.quantiles]}
    by_round = {name: list(enumerate(values, start=1)) for name, values in drift.metric_by_round.items()}
    plots = [
        _plot("How far predictions move", "% of rows that move by at most this much", changes, zero=True),
        _plot(f"{drift.metric} on the training data", "round", by_round),
    ]
    return [plot for plot in plots if plot]


def benchmark_plots(benchmarks: list[Benchmark]) -> list[Plot]:
    """The ratio against size, for work that was timed at several sizes."""
    by_work: dict[str, Points] = {}
    for each in sorted(benchmarks, key=lambda each: each.rows):
        if each.against == XGBOOST_TIME:
            by_work.setdefault(each.work, []).append((math.log10(max(each.rows, 1)), each.ratio))
    lines = [(work, points) for work, points in by_work.items() if len(points) > 1]
    groups = [dict(lines[start : start + _LINES_PER_PLOT]) for start in range(0, len(lines), _LINES_PER_PLOT)]
    plots = [_plot("Time ÷ xgboost's time", "rows", group, zero=True, x_ticks=_decades) for group in groups]
    return [plot for plot in plots if plot]


def _round_ticks(low: float, high: float, least_step: float = 0) -> Ticks:
    """About five multiples of 1, 2 or 5 times a power of ten, which enclose low and high."""
    rough = max(((high - low) or abs(high) or 1) / 5, abs(high) * 1e-9, least_step, 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return {count * step: f"{count * step:.6g}" for count in range(first, last + 1)}


def _whole_ticks(low: float, high: float) -> Ticks:
    return _round_ticks(low, high, least_step=1)


def _decades(low: float, high: float) -> Ticks:
    first = math.floor(low)
    return {power: f"{10**power:,}" for power in range(first, max(math.ceil(high), first + 1) + 1)}


def _plot(
    title: str,
    x_label: str,
    lines: dict[str, list],
    zero: bool = False,
    x_ticks: Callable[[float, float], Ticks] = _whole_ticks,
) -> Plot | None:
    lines = {name: [(x, y) for x, y in points if math.isfinite(y)] for name, points in lines.items()}
    xs = [x for points in lines.values() for x, _ in points]
    ys = [y for points in lines.values() for _, y in points] + [0.0] * zero
    if not xs:
        return None
    across, up = x_ticks(min(xs), max(xs)), _round_ticks(min(ys), max(ys))
    to_x, to_y = _scale(across, LEFT, RIGHT), _scale(up, BOTTOM, TOP)
    return Plot(
        title,
        x_label,
        {name: [(to_x(x), to_y(y)) for x, y in points] for name, points in lines.items()},
        {to_x(x): label for x, label in across.items()},
        {to_y(y): label for y, label in up.items()},
    )


def _scale(values: Iterable[float], start: float, end: float) -> Callable[[float], float]:
    low, *_, high = values
    return lambda value: round(start + (end - start) * (value - low) / (high - low), 1)

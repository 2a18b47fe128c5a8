"""The weighted quantile summary: some of a column's values, each with bounds on its rank. All in float32."""

import itertools
from typing import NamedTuple

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.introsort import introsort_order


class Summary(NamedTuple):
    value: Array  # ascending
    low: Array  # at least this much weight lies below the value
    high: Array  # at most this much lies at or below it
    weight: Array  # at least this much lies on it

    @property
    def size(self) -> int:
        return len(self.value)

    def only(self, entries: Array) -> "Summary":
        return Summary(*(column.take(entries) for column in self))

    def nearest(self, twice_ranks: Array, lowest: int) -> Array:
        """For each rank, the entry whose rank is closest: one of the two that lie around it."""
        before = np.searchsorted(self.low + self.high, twice_ranks, "right") - 1
        before = np.minimum(np.maximum(before, lowest), self.size - 2)
        border = (self.low + self.weight)[before] + (self.high - self.weight)[before + 1]
        return before + (twice_ranks >= border)


EMPTY = Summary(*np.zeros((4, 0), f32))


def run_starts(values: Array) -> Array:
    """True where a run of equal values begins."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def summarise(values: Array, weights: Array | None, exact_ranks: bool = True) -> Summary:
    """Every distinct value. Without `exact_ranks`, the weights of equal values may add in any order."""
    if weights is None:
        ordered = np.sort(values)
        first = np.flatnonzero(run_starts(ordered))
        ranks = np.append(first, len(values)).astype(f32)
        return Summary(ordered[first], ranks[:-1], ranks[1:], np.diff(ranks))
    values, weights = _folded(values, weights)
    order = np.argsort(values)
    ordered = values[order]
    # float32 addition is not associative, so three equal values add in the order that the sort leaves them.
    if exact_ranks and (ordered[2:] == ordered[:-2]).any() and (weights % 1).any():
        order = introsort_order(values)
    value, weight = _folded(ordered, weights[order])
    high = np.cumsum(weight)
    return Summary(value, np.append(f32(0), high)[:-1], high, weight)


def _folded(values: Array, weights: Array) -> tuple[Array, Array]:
    starts = run_starts(values)
    totals = np.zeros(np.count_nonzero(starts), f32)
    np.add.at(totals, np.cumsum(starts) - 1, weights)
    return values[starts], totals


def merged(first: Summary, second: Summary) -> Summary:
    """Ranks add. A summary that lacks a value bounds its rank by the neighbours that it has."""
    if not first.size or not second.size:
        return first if first.size else second
    both = np.concatenate([first.value, second.value])
    order = np.argsort(both, kind="stable")
    starts = run_starts(both[order])
    position = np.empty(len(both), np.intp)
    position[order] = np.cumsum(starts) - 1
    value = both[order[starts]]
    low, high, weight = np.zeros((3, len(value)), f32)
    for part, held in (first, position[: first.size]), (second, position[first.size :]):
        below = np.cumsum(np.bincount(held, minlength=len(value)))
        part_low = np.append(f32(0), part.low + part.weight).take(below)
        part_high = np.append(part.high - part.weight, part.high[-1]).take(below)
        part_low[held], part_high[held] = part.low, part.high
        low += part_low
        high += part_high
        weight[held] += part.weight
    low = np.maximum.accumulate(low)
    return Summary(value, low, np.maximum.accumulate(np.maximum(high, low + weight)), weight)


def pruned(summary: Summary, size: int) -> Summary:
    """At most `size` entries: both ends, and those nearest to evenly spaced ranks between them."""
    if summary.size <= size:
        return summary
    span = summary.low[-1] - summary.high[0]
    ranks = np.arange(1, size - 1, dtype=f32) * span / f32(size - 1) + summary.high[0]
    picks = np.concatenate([[0], summary.nearest(2 * ranks, lowest=1), [summary.size - 1]])
    return summary.only(picks[run_starts(picks)] if size > 1 else picks[:1])


def pruned_around_heavy(summary: Summary, size: int) -> Summary:
    """As `pruned`, but heavy entries always stay, and the even spacing skips their weight."""
    if summary.size <= size:
        return summary
    last = summary.size - 1
    origin, span = summary.high[0], summary.low[-1] - summary.high[0]
    if span == 0 or size <= 2:
        return summary.only(np.array([0, last]))
    above, below = summary.low + summary.weight, summary.high - summary.weight
    is_heavy = above > below + 2 * max(span, f32(1e-3)) / f32(size - 2)
    kept = np.concatenate([[0], 1 + np.flatnonzero(is_heavy[1:-1]), [last]])
    has_light = np.diff(kept) > 1
    light_weight = np.cumsum(np.where(has_light, below[kept[1:]] - above[kept[:-1]], f32(0)))[-1]
    steps = size - len(kept)
    offsets = np.arange(1, steps, dtype=f32) * light_weight / f32(steps)
    picks = [kept]
    for start, end in itertools.pairwise(kept):
        if end - start > 1:
            inside = np.searchsorted(offsets + origin, below[end])
            picks.append(summary.nearest(2 * (offsets[:inside] + origin), lowest=start))
            offsets = offsets[inside:]
        origin = origin + (above[end] - below[end])
    return summary.only(np.unique(np.concatenate(picks)))

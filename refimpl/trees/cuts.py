"""Cut points of one column: the edges of its bins, from the lowest sentinel to the highest."""

import math
from functools import lru_cache
from itertools import count, pairwise

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.releases import Quirk, Release
from refimpl.trees.summary import EMPTY, Summary, merged, pruned, pruned_around_heavy, run_starts, summarise

SENTINEL_GAP = f32(1e-5)


def streamed_cuts(values: Array, weights: Array | None, max_bin: int, release: Release) -> Array:
    """`hist`: the values pass, in row order, through a buffer into a binary counter of summaries."""
    present = len(values)
    if weights is None and present > 1 and values[0] == values[-1] and (values == values[0]).all():
        return _cuts_of_one_value(values[0], release)
    fineness = 8 if Quirk.CUTS_BY_PRUNING in release else 2
    capacity = _capacity(present, 1 / (fineness * max(1, min(max_bin, present))))
    if weights is not None:
        values, weights = values[weights != 0], weights[weights != 0]
    exact_ranks = weights is None or len(np.unique(values)) > max_bin  # else every value is a cut
    # Equal neighbours share a place in the buffer.
    borders = [0, *np.flatnonzero(run_starts(values))[2 * capacity :: 2 * capacity], len(values)]
    levels: list[Summary] = []
    summary = EMPTY
    for start, end in pairwise(borders):
        buffer = summarise(values[start:end], None if weights is None else weights[start:end], exact_ranks)
        if end == len(values) and Quirk.CUTS_BY_PRUNING in release:
            summary = pruned(buffer, capacity)
        else:
            _carry(levels, buffer, capacity)
    for level in levels:
        summary = pruned(merged(summary, level), capacity)
    return _edges(summary, present, len(values), max_bin, release)


@lru_cache(maxsize=16)
def _cuts_of_one_value(value: np.float32, release: Release) -> Array:
    """A one-hot table has thousands of such columns, all alike."""
    return streamed_cuts(np.array([value]), None, 2, release)


def sorted_cuts(values: Array, weights: Array, max_bin: int, release: Release) -> Array:
    """`approx`: one pass over ascending `values` keeps the first one to reach each of `max_bin` ranks."""
    present, summary = len(values), EMPTY
    if present:
        ends = np.append(np.flatnonzero(values[1:] != values[:-1]), present - 1)
        high = np.cumsum(weights, dtype=f64)[ends]
        kept = np.arange(len(ends))
        if len(ends) > max_bin or Quirk.APPROX_LOSES_BINS in release:
            goals = (np.arange(min(max_bin, len(ends))) * high[-1] / max_bin).astype(f32)
            kept = _advancing(np.searchsorted(high, goals))
            kept = np.append(kept[kept < len(ends) - 1], len(ends) - 1)
        low, high = np.where(kept > 0, high[kept - 1], 0), high[kept]
        summary = Summary(values[ends[kept]], low.astype(f32), high.astype(f32), (high - low).astype(f32))
        if Quirk.APPROX_LOSES_BINS in release:
            summary = pruned_around_heavy(summary, _capacity(present, 2 / max_bin))
    return _edges(summary, present, int(np.count_nonzero(weights)), max_bin, release)


def _capacity(size: int, error: float) -> int:
    """Entries per summary such that all the levels that `size` values need lose at most `error` in rank."""
    capacities = ((levels, min(size, math.ceil(levels / error) + 1)) for levels in count(1))
    return max(1, next(capacity for levels, capacity in capacities if capacity << levels >= size))


def _carry(levels: list[Summary], summary: Summary, capacity: int) -> None:
    for level in count():
        if level == len(levels):
            levels.append(EMPTY)
        summary = merged(pruned(summary, capacity), levels[level])
        if summary.size <= capacity:
            levels[level] = summary
            return
        levels[level] = EMPTY


def _advancing(picks: Array) -> Array:
    """Each pick, moved up if need be to lie above the one before."""
    steps = np.arange(len(picks))
    return np.maximum.accumulate(picks - steps) + steps


def _edges(summary: Summary, present: int, weighted: int, max_bin: int, release: Release) -> Array:
    if Quirk.CUTS_BY_PRUNING in release:
        bins = min(max_bin, present)
        summary = pruned(pruned(summary, min(present, 8 * max_bin)), bins + 1)
        inner = summary.value[1:bins]
    else:
        summary = pruned(summary, _capacity(weighted, 1 / (2 * max(1, min(max_bin, weighted)))))
        inner = summary.value[1:]
        if summary.size > max_bin:
            ranks = np.arange(1, max_bin) * f64(summary.high[-1]) / max_bin
            picks = _advancing(np.append(0, summary.nearest(2 * ranks, lowest=0)))[1:]
            inner = summary.value[picks[picks < summary.size]]
    least, most = summary.value[[0, -1]] if summary.size else np.zeros(2, f32)
    lowest = -np.inf
    if Quirk.FINITE_LOWEST_CUT in release:
        lowest = f32(f64(least) - abs(least) - SENTINEL_GAP) if present else SENTINEL_GAP
        most = f64(most if summary.size else lowest)
    return np.concatenate([[lowest], inner, [most + (abs(most) + SENTINEL_GAP)]], dtype=f32)

"""Metrics that sweep a threshold down the predictions: auc, aucpr and ams."""

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.introsort import introsort_order
from refimpl.objectives.base import require
from refimpl.objectives.segments import Segments


def areas(name: str, y: Array, p: Array, w: Array, groups: Segments) -> Array:
    """The area under each group's ROC or precision-recall curve; NaN if it lacks either class."""
    require("label", y, (y >= 0) & (y <= 1), f"must be between 0 and 1 for {name}")
    order = groups.descending(p)
    ties = groups.runs(p[order])
    points = Segments(np.bincount(groups.of_row[ties.starts], minlength=groups.count))
    hits, misses = ties.total((y * w)[order]), ties.total(((1 - y) * w)[order])
    true, false = points.running(hits) - hits, points.running(misses) - misses  # before each threshold
    positive, negative = points.total(hits), points.total(misses)
    if name == "auc":
        area = points.total(misses * (true + hits / 2)) / (positive * negative)
    else:
        # Between thresholds, hits and misses arrive in proportion: ∫ precision d(true positives).
        arriving, seen = hits + misses, true + false
        bend = np.where(seen > 0, (true * misses - false * hits) / arriving * np.log1p(arriving / seen), 0)
        area = points.total(np.where(hits != 0, hits / arriving * (hits + bend), 0)) / positive
    return np.where((positive > 0) & (negative > 0), area, np.nan)


def concordance(y: Array, p: Array, queries: Segments, equal_labels_count: bool) -> Array:
    """The share of each query's pairs that the predictions order as the labels do; a tie counts half."""
    p = p[queries.descending(y)]
    grades = queries.runs(y[queries.descending(y)])
    agreeing, pairs = _descents(p, queries), queries.sizes * (queries.sizes - 1) / 2
    if not equal_labels_count:
        owner = queries.of_row[grades.starts]
        agreeing -= np.bincount(owner, _descents(p, grades), queries.count)
        pairs -= np.bincount(owner, grades.sizes * (grades.sizes - 1) / 2, queries.count)
    return np.where(queries.sizes < 3, np.nan, agreeing / pairs)


def _descents(p: Array, groups: Segments) -> Array:
    """In each group, the pairs i < j with p_i > p_j, and half of those with p_i = p_j. As in a merge sort."""
    rank, total = np.unique(p, return_inverse=True)[1], np.zeros(groups.count)
    for level in range(int(groups.sizes.max() - 1).bit_length()):
        is_later = (groups.position >> level) % 2 == 1
        block = np.arange(len(p)) - groups.position % (2 << level)
        keys = block * len(p) + rank
        earlier, later = np.sort(keys[~is_later]), keys[is_later]
        end = np.searchsorted(earlier, (block[is_later] + 1) * len(p))
        above = end - (np.searchsorted(earlier, later) + np.searchsorted(earlier, later, side="right")) / 2
        total += np.bincount(groups.of_row[is_later], above, groups.count)
    return total


def median_significance(y: Array, p: Array, w: Array, share: np.float32) -> float:
    """Of the top `share` of the rows; with none or all of them, of the best threshold."""
    order, taken = introsort_order(-p), int(share * f32(len(p))) or len(p)
    signal, background = (np.cumsum((w * side)[order][:-1], dtype=f64) for side in (y > 0.5, y <= 0.5))
    background += 10
    values = np.sqrt(2 * ((signal + background) * np.log(1 + signal / background) - signal))
    chosen = values[np.diff(p[order]) != 0] if taken == len(p) else values[:taken][-1:]
    return float(f32(np.fmax.reduce(chosen, initial=0)))

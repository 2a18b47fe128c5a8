"""The order in which libstdc++'s unstable sort leaves equal values."""

import numpy as np

from refimpl.arrays import Array

STABLE_BELOW = 17  # shorter stretches are left to an insertion sort


def introsort_order(values: Array) -> Array:
    """Median-of-three quicksort with Hoare's partition, run on all stretches of one depth at once."""
    order = np.arange(len(values))
    begin, end = np.array([0]), np.array([len(values)])
    while (long := end - begin >= STABLE_BELOW).any():
        begin, end = begin[long], end[long]
        probes = np.stack([begin + 1, begin + (end - begin) // 2, end - 1])
        a, b, c = values[order[probes]]
        which = np.where(a < b, np.where(b < c, 1, 2 * (a < c)), np.where(a < c, 0, 1 + (b < c)))
        median = probes[which, np.arange(len(begin))]
        order[begin], order[median] = order[median], order[begin]
        border = _partition(values, order, begin, end)
        begin, end = np.append(begin, border), np.append(border, end)
    return order[np.argsort(values[order], kind="stable")]


def _partition(values: Array, order: Array, begin: Array, end: Array) -> Array:
    """Swap the k-th value ≥ pivot from the left with the k-th ≤ pivot from the right, until they cross."""
    lengths = end - begin - 1
    stretch = np.repeat(np.arange(len(begin)), lengths)
    place = np.arange(len(stretch)) + (begin + 1 - np.cumsum(lengths) + lengths)[stretch]
    value, pivot = values[order[place]], values[order[begin]][stretch]
    large, small = np.flatnonzero(value >= pivot), np.flatnonzero(value <= pivot)
    owner = stretch[large]
    first_large = np.searchsorted(owner, np.arange(len(begin)))
    last_small = np.cumsum(np.bincount(stretch[small], minlength=len(begin))) - 1
    partner = last_small[owner] - (np.arange(len(large)) - first_large[owner])
    swaps = (partner >= 0) & (small[np.maximum(partner, 0)] > large)
    left, right = place[large[swaps]], place[small[partner[swaps]]]
    order[left], order[right] = order[right], order[left]
    border = end.copy()  # the leftmost place that now holds a value ≥ pivot and was not swapped in as small
    np.minimum.at(border, owner[swaps], right)
    np.minimum.at(border, owner[~swaps], place[large[~swaps]])
    return border

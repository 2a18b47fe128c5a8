"""Runs of consecutive rows, such as queries or leaves, worked on all at once."""

from collections.abc import Iterator

import numpy as np

from refimpl.arrays import Array


class Segments:
    def __init__(self, sizes: Array) -> None:
        self.sizes = np.asarray(sizes, np.intp)
        self.count = len(self.sizes)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.of_row = np.repeat(np.arange(self.count), self.sizes)
        self.position = np.arange(len(self.of_row)) - self.starts[self.of_row]

    def descending(self, values: Array) -> Array:
        """The order that sorts each segment from its largest value down, keeping ties as they stand."""
        return np.lexsort((-values, self.of_row))

    def runs(self, values: Array) -> "Segments":
        """The segments, divided further wherever `values` changes."""
        begins = (self.position == 0) | (values != np.roll(values, 1))
        return Segments(np.diff(np.flatnonzero(begins), append=len(values)))

    def total(self, values: Array) -> Array:
        return np.bincount(self.of_row, values, self.count)

    def last(self, values: Array) -> Array:
        return values[self.starts + self.sizes - 1]

    def running(self, values: Array) -> Array:
        """Cumulative sums that start afresh in each segment, so that none inherits rounding errors."""
        sums = np.empty_like(values)
        for size in np.unique(self.sizes):
            rows = self.starts[self.sizes == size, None] + np.arange(size)
            sums[rows] = np.cumsum(values[rows], axis=1)
        return sums


def batches(counts: Array, size: int) -> Iterator[tuple[Array, Array]]:
    """Every (i, j) with j < counts[i], in order, `size` at a time."""
    ends = np.cumsum(counts)
    for first in range(0, int(counts.sum()), size):
        numbers = np.arange(first, min(first + size, ends[-1]))
        owners = np.searchsorted(ends, numbers, side="right")
        yield owners, numbers - (ends[owners] - counts[owners])

"""Sums of (g, h) per bin. A pair is one complex number, g + ih, so one pass adds both, in row order."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from refimpl.arrays import Array
from refimpl.trees.bins import CACHED_ROWS, Bins

CACHED_CELLS = 1 << 16
MOST = 0.75  # of the rows: passing over the others then costs less than picking these out
LONG_COLUMN = 3000  # from here on, a call per feature costs less than a copy of (g, h) per cell


def paired(g: Array, h: Array) -> Array:
    pairs = np.empty(g.shape, complex)
    pairs.real, pairs.imag = g, h
    return pairs


class Histograms:
    """Builds the histogram of any set of rows of `bins`."""

    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        self._missing_slots = (bins.first_slot + bins.sizes)[bins.has_missing]

    def build(self, row_sets: Sequence[Array], pairs: Array) -> Array:
        """(sets, slots, outputs) from `pairs`, which is (rows, outputs). No two sets share a row."""
        bins = self.bins
        # One more, for the rows that are in no set.
        histograms = np.zeros((len(row_sets) + 1, bins.num_slots, pairs.shape[1]), complex)
        most_rows = sum(map(len, row_sets)) > MOST * bins.num_row >= LONG_COLUMN
        if bins.stored_rows is None and most_rows:
            self._add_by_columns(histograms, row_sets, pairs)
        else:
            for histogram, rows in zip(histograms, row_sets, strict=False):
                self._add_by_rows(histogram, rows, pairs)
        histograms[:, self._missing_slots] = 0  # a missing value is in no bin
        return histograms[:-1]

    def _add_by_columns(self, histograms: Array, row_sets: Sequence[Array], pairs: Array) -> None:
        """One pass down each whole column, which gathers nothing."""
        bins, offsets = self.bins, None
        if len(row_sets[0]) < bins.num_row:
            offsets = np.full(bins.num_row, len(row_sets) * bins.num_slots)
            for number, rows in enumerate(row_sets):
                offsets[rows] = number * bins.num_slots
        for start in range(0, bins.num_row, CACHED_ROWS):
            part = slice(start, start + CACHED_ROWS)
            outputs = list(zip(histograms.reshape(-1, pairs.shape[1]).T, pairs[part].T, strict=True))
            for first, codes in zip(bins.first_slot, bins.codes, strict=True):
                slots = codes[part].astype(np.intp)
                if offsets is not None:
                    slots += offsets[part]
                for sums, column in outputs:
                    np.add.at(sums[first:], slots, column)

    def _add_by_rows(self, histogram: Array, rows: Array, pairs: Array) -> None:
        step = max(1, CACHED_CELLS * self.bins.num_row // max(1, self._slots_by_row[0].size))
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            slots, per_row = self._slots_of(part)
            for sums, column in zip(histogram.T, pairs.take(part, axis=0).T, strict=True):
                np.add.at(sums, slots, column.repeat(per_row))

    def _slots_of(self, rows: Array) -> tuple[Array, Array | int]:
        slots, starts = self._slots_by_row
        if starts is None:
            return slots.take(rows, axis=0).ravel().astype(np.intp), self.bins.num_feature
        lengths = starts[rows + 1] - starts[rows]
        cells = np.repeat(starts[rows + 1] - np.cumsum(lengths), lengths)
        return slots.take(cells + np.arange(len(cells))).astype(np.intp), lengths

    @cached_property
    def _slots_by_row(self) -> tuple[Array, Array | None]:
        """Each row's slots, side by side; for sparse data, also where each row starts."""
        bins = self.bins
        first = bins.first_slot.astype(np.min_scalar_type(bins.num_slots))
        if bins.stored_rows is None:
            slots = np.empty((bins.num_row, bins.num_feature), first.dtype)
            for start in range(0, bins.num_row, LONG_COLUMN):
                part = slice(start, start + LONG_COLUMN)
                slots[part] = np.array([codes[part] for codes in bins.codes], first.dtype).T + first
            return slots, None
        rows = np.concatenate(bins.stored_rows)
        slots = np.concatenate(bins.codes, dtype=first.dtype) + first.repeat([len(c) for c in bins.codes])
        starts = np.append(0, np.cumsum(np.bincount(rows, minlength=bins.num_row)))
        return slots[np.argsort(rows, kind="stable")], starts

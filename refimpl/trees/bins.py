"""The table as bin numbers, and the place of each bin in a histogram."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.features import Dense, Features

CACHED_ROWS = 1 << 15
MAX_CATEGORY = 2**24  # the first code that float32 cannot tell from the next

Cutter = Callable[[int, Array, Array], Array]  # (feature, rows, values) -> edges


@dataclass
class Block:
    """Features of one kind and similar size. Their bins form a padded (features, width) rectangle of slots."""

    features: Array
    sizes: Array  # bins per feature
    edges: Array  # (features, width + 1)
    slots: slice
    categorical: bool


class Bins:
    """Bin b of a numeric feature holds edges[b] ≤ x < edges[b + 1]; a category's bin is its code.

    The bin after a feature's last stands for a missing value.
    """

    def __init__(self, features: Features, categorical: Array, cutter: Cutter) -> None:
        self.num_row, self.num_feature = features.shape
        self.categorical = categorical
        self.edges: list[Array] = []
        self.codes: list[Array] = []  # per feature: one per row, or for sparse data one per stored value
        self.stored_rows: list[Array] | None = None if isinstance(features, Dense) else []
        self.has_missing = np.zeros(self.num_feature, bool)
        self.has_outliers = False  # values beyond the outer cuts, which count to the outer bins
        for feature in range(self.num_feature):
            self._add_column(feature, *features.column(feature), cutter)
        self.sizes = np.array([len(edges) - 1 for edges in self.edges])
        self._lay_out()

    def _add_column(self, feature: int, rows: Array, values: Array, cutter: Cutter) -> None:
        if self.categorical[feature]:
            if len(values) and not 0 <= values.min() <= values.max() < MAX_CATEGORY:
                raise InputError(f"data: the codes of categorical feature {feature} must lie in [0, 2^24)")
            codes = values.astype(np.intp)
            edges = np.append(0, np.arange(codes.max(initial=0) + 1)).astype(f32)
        else:
            edges = cutter(feature, rows, values)
            codes = _count_at_most(edges[1:-1], values)
            self.has_outliers |= bool(len(values) and (values.min() < edges[0] or values.max() >= edges[-1]))
        self.has_missing[feature] = len(rows) < self.num_row
        codes = codes.astype(np.min_scalar_type(len(edges) - 2 + int(self.has_missing[feature])))
        if self.stored_rows is not None:
            self.stored_rows.append(rows)
        elif self.has_missing[feature]:
            codes, present = np.full(self.num_row, len(edges) - 1, codes.dtype), codes
            codes[rows] = present
        self.edges.append(edges)
        self.codes.append(codes)

    def _lay_out(self) -> None:
        widths = self.sizes + self.has_missing
        alike = defaultdict(list)
        for feature, size in enumerate(self.sizes.tolist()):
            alike[bool(self.categorical[feature]), max(size - 1, 15).bit_length()].append(feature)
        self.blocks: list[Block] = []
        self.first_slot = np.zeros(self.num_feature, np.intp)
        self.num_slots = 0
        for (categorical, _), members in alike.items():
            width = int(widths[members].max())
            edges = np.stack([self.edges[each].take(np.arange(width + 1), mode="clip") for each in members])
            slots = slice(self.num_slots, self.num_slots + width * len(members))
            self.blocks.append(Block(np.array(members), self.sizes[members], edges, slots, categorical))
            self.first_slot[members] = np.arange(slots.start, slots.stop, width)
            self.num_slots = slots.stop

    def goes_left(
        self, rows: Array | None, feature: int, threshold: float, default_left: bool, right: Array | None
    ) -> Array:
        """For each of `rows`, or else all, by its bin. `right` holds the categories that go right, if any."""
        codes, missing = self.codes[feature], int(self.sizes[feature])
        if self.stored_rows is not None:
            codes, stored = np.empty(self.num_row, codes.dtype), codes
            codes[... if rows is None else rows] = missing if self.has_missing[feature] else 0
            codes[self.stored_rows[feature]] = stored
        codes = codes if rows is None else codes.take(rows)
        if right is not None:
            is_left = np.ones(missing + 1, bool)
            is_left[right[right < missing]] = False
            is_left[missing] = default_left
            return is_left.take(codes)
        left = codes < int(self.edges[feature][1:].searchsorted(threshold, "right"))
        return left | (codes == missing) if default_left and self.has_missing[feature] else left


def _count_at_most(cuts: Array, values: Array) -> Array:
    """searchsorted(cuts, values, "right"). Bisecting all values in step avoids its mispredicted branches."""
    if len(values) < 2000:
        return np.searchsorted(cuts, values, "right")
    depth = len(cuts).bit_length()
    padded = np.append(cuts, np.full(2**depth - len(cuts), np.inf, f32))
    pivots = [padded[2**below - 1 :: 2 ** (below + 1)].copy() for below in reversed(range(depth))]
    counts = np.zeros(len(values), np.min_scalar_type(len(cuts)))
    for start in range(0, len(values), CACHED_ROWS):
        part, count = values[start : start + CACHED_ROWS], counts[start : start + CACHED_ROWS]
        for level in pivots:
            count += count + (level.take(count) <= part).view(np.uint8)
    return counts

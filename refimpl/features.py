"""The table of feature values, dense or sparse. A missing value reads as NaN."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refimpl.arrays import Array, f32


@dataclass
class Dense:
    values: Array  # float32 (rows, features), C order

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def column(self, feature: int) -> tuple[Array, Array]:
        """The rows, ascending, in which `feature` is present, and its values there."""
        values = np.ascontiguousarray(self.values[:, feature])
        rows = np.flatnonzero(~np.isnan(values))
        return rows, values if len(rows) == len(values) else values[rows]

    def at(self, rows: Array, features: Array) -> Array:
        return self.values.ravel().take(rows * self.shape[1] + features)


@dataclass
class Sparse:
    """Only the values that are present, ordered by feature and then by row."""

    shape: tuple[int, ...]
    starts: Array  # where each feature begins, then the number of values
    rows: Array
    values: Array  # float32, no NaN

    def column(self, feature: int) -> tuple[Array, Array]:
        span = slice(self.starts[feature], self.starts[feature + 1])
        return self.rows[span], self.values[span]

    def at(self, rows: Array, features: Array) -> Array:
        wanted = np.asarray(features, np.int64) * self.shape[0] + rows
        found = np.searchsorted(self._cells, wanted)
        present = self._cells[found] == wanted
        result = np.full(wanted.shape, np.nan, f32)
        result[present] = self.values[found[present]]
        return result

    @cached_property
    def _cells(self) -> Array:
        first_cells = np.repeat(np.arange(self.shape[1]) * self.shape[0], np.diff(self.starts))
        return np.append(first_cells + self.rows, self.shape[0] * self.shape[1])


Features = Dense | Sparse

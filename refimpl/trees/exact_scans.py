"""The candidates of `exact`: splits between the neighbouring values of a node."""

from collections.abc import Iterator, Sequence

import numpy as np

from refimpl.arrays import EPSILON, Array, f32
from refimpl.features import Features
from refimpl.trees.nodes import Nodes
from refimpl.trees.search import Scan, Test

LARGEST_SCAN = 1 << 17


class SortedColumns:
    """The values that are present, by feature and then ascending."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.num_row, self.num_feature = features.shape
        rows, values = [], []
        for feature in range(self.num_feature):
            present, column = features.column(feature)
            # One integer sort orders by value and then by row; flipping bits makes floats sort as integers.
            bits = (column + f32(0)).view(np.int32).astype(np.int64)
            order = np.sort((bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32 | np.arange(len(column))) & 0xFFFFFFFF
            rows.append(present[order])
            values.append(column[order])
        self.sizes = np.array([len(column) for column in values])
        self.starts = np.append(0, np.cumsum(self.sizes))
        self.varies = np.array([len(column) > 0 and column[0] != column[-1] for column in values])
        self.rows, self.values = np.concatenate(rows), np.concatenate(values)
        self._pairs: Array | None = None
        self._sorted_pairs: Array

    def column(self, feature: int) -> tuple[Array, Array]:
        span = slice(self.starts[feature], self.starts[feature + 1])
        return self.rows[span], self.values[span]

    def in_order(self, pairs: Array) -> Array:
        """g + ih beside each value. It is kept for the tree's other levels, to which it is a far shorter way."""
        if pairs is not self._pairs:
            self._pairs, self._sorted_pairs = pairs, pairs[:, 0].astype(np.complex64).take(self.rows)
        return self._sorted_pairs

    def goes_left(
        self, rows: Array, feature: int, threshold: float, default_left: bool, right: Array | None
    ) -> Array:
        values = self.features.at(rows, np.asarray(feature))
        return ~(values >= threshold) if default_left else values < threshold


def exact_scans(
    nodes: Nodes, ids: Array, allowed: Array, columns: SortedColumns, row_sets: Sequence[Array], pairs: Array
) -> Iterator[Scan]:
    """`allowed` is (ids, features), and `row_sets` holds the sampled rows of each node."""
    params = nodes.formula.params
    density = 1 - (columns.num_row - columns.sizes).astype(f32) / f32(columns.num_row)
    upwards = columns.varies & (density < params.opt_dense_col) & (params.default_direction == "learn")
    upwards |= params.default_direction == "right"
    owner_of_row = np.full(columns.num_row, len(ids), np.min_scalar_type(len(ids)))
    for owner, rows in enumerate(row_sets):
        owner_of_row[rows] = owner
    sorted_pairs = columns.in_order(pairs)
    group_of = columns.starts[:-1] // LARGEST_SCAN
    for features in np.split(np.arange(columns.num_feature), np.flatnonzero(np.diff(group_of)) + 1):
        if not allowed[:, features].any():
            continue
        span = slice(columns.starts[features[0]], columns.starts[features[-1] + 1])
        owners = owner_of_row.take(columns.rows[span])
        # Each line, one feature of one node, is now a stretch of `order`, still ascending.
        order = np.argsort(owners, kind="stable")
        line = owners
        if len(features) > 1:
            line = owners.astype(np.intp) * len(features) + (features - features[0]).repeat(
                columns.sizes[features]
            )
        lengths = np.bincount(line, minlength=(len(ids) + 1) * len(features))
        ends = np.cumsum(lengths)
        lines = np.flatnonzero(allowed[:, features].ravel() & (lengths[: -len(features)] > 0))
        for ascending in [True] * bool(upwards.any()) + [False] * (params.default_direction != "right"):
            wanted = lines[upwards[features[lines % len(features)]]] if ascending else lines
            walk, firsts = (order, ends - lengths) if ascending else (order[::-1], len(order) - ends)
            for some in _of_similar_length(wanted, lengths):
                width = lengths[some[0]]
                if len(some) == 1:
                    entries = walk[None, firsts[some[0]] :][:, :width].copy()
                else:
                    entries = walk.take(firsts[some, None] + np.arange(width), mode="clip")
                sums = sorted_pairs[span].take(entries).astype(complex)
                np.cumsum(sums, axis=1, out=sums)
                node, feature = ids[some // len(features)], features[some % len(features)]
                values = columns.values[span].take(entries)
                yield _scan(node, feature, sums[..., None], values, lengths[some], ascending)


def _of_similar_length(lines: Array, lengths: Array) -> Iterator[Array]:
    """Groups of `lines` that lose little when padded to one length, each with its longest first."""
    lines = lines[np.argsort(-lengths[lines], kind="stable")]
    while len(lines):
        padding = np.cumsum(lengths[lines[0]] - lengths[lines])
        size = np.searchsorted(padding, LARGEST_SCAN // 16, "right")
        yield lines[:size]
        lines = lines[size:]


def _scan(node: Array, feature: Array, sums: Array, values: Array, lengths: Array, ascending: bool) -> Scan:
    """The values met so far go one way; the others, and the missing ones, go the other."""
    offered = sums[..., 0].imag != 0
    offered[:, :-1] &= values[:, :-1] != values[:, 1:]
    offered[:, lengths[-1] :] &= np.arange(lengths[-1], lengths[0]) < lengths[:, None]
    offered[np.arange(len(node)), lengths - 1] = True

    def test(line: Array, at: Array) -> Test:
        met, following = values[line, at], values[line, np.minimum(at + 1, lengths[line] - 1)]
        middle = (met + following) * f32(0.5)
        beyond = met + (np.abs(met) + EPSILON) * (1 if ascending else -1)
        between = np.where(middle == following, met, middle)
        return np.where(at == lengths[line] - 1, beyond, between), not ascending, None

    return Scan(node, feature, sums, ascending, test, offered)

"""The candidates of `hist` and `approx`: splits between the bins of a histogram."""

from collections.abc import Iterator

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.releases import Quirk
from refimpl.trees.bins import Bins, Block
from refimpl.trees.gain import over_outputs
from refimpl.trees.nodes import Nodes
from refimpl.trees.search import Scan, Test

LARGEST_SCAN = 1 << 18


def binned_scans(nodes: Nodes, ids: Array, allowed: Array, bins: Bins, histograms: Array) -> Iterator[Scan]:
    """`allowed` is (ids, features) and `histograms` is (ids, slots, outputs)."""
    formula, step = nodes.formula, max(1, LARGEST_SCAN // histograms[0].size)
    for start in range(0, len(ids), step):
        some = slice(start, start + step)
        for block in bins.blocks:
            shape = len(block.features), block.edges.shape[1] - 1, histograms.shape[2]
            cells = histograms[some, block.slots].reshape(-1, *shape)
            at, column = np.nonzero(allowed[some, block.features])
            cells = cells.reshape(-1, *shape[1:]) if len(at) == len(cells) * shape[0] else cells[at, column]
            node = ids[some][at]
            if not block.categorical or (
                formula.vector and Quirk.VECTOR_CATEGORIES_AS_NUMBERS in formula.release
            ):
                yield from _numeric(nodes, node, block, column, cells)
                continue
            few = block.sizes[column] < formula.params.max_cat_to_onehot
            few |= formula.vector and Quirk.VECTOR_ONE_HOT_ONLY in formula.release
            if few.any():
                yield _one_hot(nodes, node[few], block, column[few], cells[few])
            if not few.all():
                yield from _partitions(nodes, node[~few], block, column[~few], cells[~few])


def _numeric(nodes: Nodes, node: Array, block: Block, column: Array, cells: Array) -> Iterator[Scan]:
    """Upwards with missing values going right; then, if the bins do not add up to the node, the reverse."""
    feature, width = block.features[column], cells.shape[1]
    upwards = np.cumsum(cells, axis=1)
    yield Scan(
        node, feature, upwards, True, lambda line, at: (block.edges[column[line], at + 1], False, None)
    )
    short = np.flatnonzero((upwards[:, -1] != nodes.sums[node]).any(axis=1))
    if len(short):

        def test(line: Array, at: Array) -> Test:
            return block.edges[column[short[line]], width - 1 - at], True, None

        is_bin = np.arange(width, 0, -1) <= block.sizes[column[short], None]
        yield Scan(node[short], feature[short], np.cumsum(cells[short, ::-1], axis=1), False, test, is_bin)


def _one_hot(nodes: Nodes, node: Array, block: Block, column: Array, cells: Array) -> Scan:
    """Each category goes right alone, and then together with the missing values."""
    missing = nodes.sums[node] - np.cumsum(cells, axis=1)[:, -1]
    right = np.stack([cells, cells + missing[:, None]], axis=2).reshape(len(node), -1, cells.shape[2])
    is_bin = np.arange(right.shape[1]) // 2 < block.sizes[column, None]
    return Scan(
        node,
        block.features[column],
        right,
        False,
        lambda _, at: (0, at % 2 == 0, list(at[:, None] // 2)),
        is_bin,
    )


def _partitions(nodes: Nodes, node: Array, block: Block, column: Array, cells: Array) -> Iterator[Scan]:
    """With the categories ordered by weight, the lowest few go right; then the highest few go left."""
    formula, sizes = nodes.formula, block.sizes[column, None]
    weights = formula.optimum(cells).astype(f32)
    if formula.vector:  # ordered along the node's own weight vector
        weights = (weights * formula.optimum(nodes.sums[node]).astype(f32)[:, None]).astype(float)
    keys = np.where(np.arange(cells.shape[1]) < sizes, over_outputs(weights), np.inf)
    order = np.argsort(keys, axis=1, kind="stable")
    taken = np.arange(min(cells.shape[1], formula.params.max_cat_threshold) - 1)
    lines = np.arange(len(node))[:, None]

    def scan(ranks: Array, num_right: Array, of_left: bool) -> Scan:
        def test(line: Array, at: Array) -> Test:
            return (
                0,
                not of_left,
                [np.sort(order[i, : num_right[i, j]]) for i, j in zip(line, at, strict=True)],
            )

        sums = np.cumsum(cells[lines, order[lines, ranks]], axis=1)
        return Scan(node, block.features[column], sums, of_left, test, taken < sizes - 1)

    yield scan(taken, taken + np.ones_like(sizes), of_left=False)
    yield scan(np.maximum(sizes - 1 - taken, 0), sizes - 1 - taken, of_left=True)

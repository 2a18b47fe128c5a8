"""Rows that reach a chosen split, and there hold a chosen value."""

from collections.abc import Callable, Iterator

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.features import Dense
from refimpl.model import Model, Tree
from refimpl.predict import leaf_ids

Aim = Callable[[Tree, int], list[float]]  # the values to try at one split
FAR_CODES = [31, 32, 63, 64, 255, 256, 65536]  # at the ends of the words of a bit set, and beyond them


def around_threshold(tree: Tree, node: int) -> list[float]:
    threshold = tree.threshold[node]
    values = [np.nextafter(threshold, f32(-np.inf)), threshold, np.nextafter(threshold, f32(np.inf))]
    return [] if node in tree.categories else [value for value in values if np.isfinite(value)]


def missing(tree: Tree, node: int) -> list[float]:
    return [np.nan]


def any_category(tree: Tree, node: int) -> list[float]:
    if node not in tree.categories:
        return []
    return [*range(int(tree.categories[node].max(initial=0)) + 3), *FAR_CODES]


def aimed_rows(model: Model, pool: Array, aim: Aim) -> Array:
    """For each split and each value of `aim`, the first row of `pool` that gets there with that value."""
    rows = [row for tree in model.trees for row in _rows_for(tree, pool, aim)]
    return np.array(rows, f32).reshape(-1, pool.shape[1])


def _rows_for(tree: Tree, pool: Array, aim: Aim) -> Iterator[Array]:
    below = np.eye(len(tree.left), dtype=bool)
    for level in reversed(tree.levels()):
        for node in level[tree.left[level] >= 0]:
            below[node] |= below[tree.left[node]] | below[tree.right[node]]
            for value in aim(tree, int(node)):
                candidates = pool.copy()
                candidates[:, tree.feature[node]] = value
                yield from candidates[below[node, leaf_ids(tree, Dense(candidates))]][:1]

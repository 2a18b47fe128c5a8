"""Shapley values of trees, where an unknown feature takes both ways of a split in proportion to their cover.

For one leaf, let z_j be the share of cover that passes the path's splits on feature j, and o_j be 1 if the
row passes them all, else 0. With f_j(t) = (1 − t)·z_j + t·o_j and s_j = (o_j − z_j)/f_j,

    φ_i = leaf · ∫₀¹ s_i Π_j f_j dt        Φ_ik = ½ · leaf · ∫₀¹ s_i s_k Π_j f_j dt

These are polynomials of degree below the number of features on the path, so Gauss's rule gives them exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.features import Features
from refimpl.importance import statistic
from refimpl.model import Model, Tree
from refimpl.predict import WAYS, Forest, leaf_ids

CELLS = 2**18  # (leaf, feature, row) triples in one piece of work
TINY = 1e-30  # stands in for a share of 0, which would make s_j = 0/0


@dataclass
class Paths:
    """For each leaf, a slot for each distinct feature on its path. Spare slots have z = o = 1: no effect."""

    leaves: Array
    feature: Array  # (leaves, slots)
    share: Array  # (leaves, slots): z
    steps: list[tuple[Array, Array, Array]]  # for each height: the leaves so deep, the node there, its slot

    @classmethod
    def of(cls, tree: Tree) -> "Paths":
        leaves, depth, shares = np.flatnonzero(tree.is_leaf), len(tree.levels()) - 1, _shares(tree)
        slots = max(1, min(depth, len(np.unique(tree.feature[tree.left >= 0]))))
        feature, share, steps = np.full((len(leaves), slots), -1), np.ones((len(leaves), slots)), []
        deep, node = np.arange(len(leaves)), leaves
        for _ in range(depth):
            deep, node = deep[node > 0], node[node > 0]
            asked = tree.feature[tree.parent[node]]
            slot = ((feature[deep] == asked[:, None]) | (feature[deep] < 0)).argmax(axis=1)
            feature[deep, slot] = asked
            share[deep, slot] *= shares[node]
            steps.append((deep, node, slot))
            node = tree.parent[node]
        used = max(1, int((feature >= 0).sum(axis=1).max()))
        return cls(leaves, np.maximum(feature[:, :used], 0), np.maximum(share[:, :used], TINY), steps)

    def passed(self, tree: Tree, forest: Forest, features: Features, rows: Array) -> Array:
        """o, of shape (leaves, slots, rows)."""
        splits = np.flatnonzero(tree.left >= 0)
        start = np.repeat(WAYS * splits[:, None], len(rows), axis=1)
        taken = np.empty((len(tree.left), len(rows)), bool)
        goes_left = (
            forest.step(start, features.at(rows, tree.feature[splits, None])) == forest.next[start[:, :1]]
        )
        taken[tree.left[splits]], taken[tree.right[splits]] = goes_left, ~goes_left
        passed = np.ones((*self.feature.shape, len(rows)), bool)
        for deep, node, slot in self.steps:
            passed[deep, slot] &= taken[node]
        return passed


def _shares(tree: Tree) -> Array:
    """Each node's part of its parent's cover; a half where the parent has none."""
    cover = statistic(tree, "cover").astype(f64)
    return np.divide(cover, cover[tree.parent], out=np.full(len(cover), 0.5), where=cover[tree.parent] > 0)


def _node_means(tree: Tree) -> Array:
    means, shares = tree.value.astype(f64), _shares(tree)[:, None]
    for level in reversed(tree.levels()):
        splits = level[tree.left[level] >= 0]
        means[splits] = sum(shares[child] * means[child] for child in (tree.left[splits], tree.right[splits]))
    return means


@cache
def _gauss(slots: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss((slots + 1) // 2)
    return (points + 1) / 2, weights / 2


def _integrals(share: Array, passed: Array, pairs: bool) -> Array:
    """For a leaf of value 1: φ as (leaves, slots, rows), or Φ as (leaves, slots², rows)."""
    (leaves, slots), (t, weights) = share.shape, _gauss(share.shape[1])
    z, o = share[:, None, :], passed.astype(f64)
    failing, passing = (1 - t[:, None]) * z, (1 - t[:, None]) * z + t[:, None]
    products = np.exp(np.log(failing).sum(axis=2, keepdims=True) + np.log(passing / failing) @ o)
    # s_j takes two values: `low` if the row fails, whatever z_j is, and low + `rise` if it passes.
    low = -1 / (1 - t)
    rise = (1 - z) / passing - low[:, None]
    if not pairs:
        return o * ((rise * weights[:, None]).mT @ products) + ((low * weights) @ products)[:, None]
    s = (low[:, None, None] + rise[..., None] * o[..., None, :, :]).transpose(0, 3, 1, 2)
    both = (s * (products.mT * weights / 2)[..., None]).mT @ s * (1 - np.eye(slots))
    return both.reshape(leaves, -1, slots * slots).mT


def _exact(tree: Tree, features: Features, pairs: bool) -> Iterator[tuple[slice, Array, Array]]:
    """Chunks of rows, the features (or pairs) that the tree uses, and their values: (used, rows, outputs)."""
    paths, forest, count = Paths.of(tree), Forest([tree]), features.shape[0]
    (leaves, slots), cells = paths.feature.shape, paths.feature
    if pairs:
        cells = (cells[:, :, None] * (features.shape[1] + 1) + cells[:, None, :]).reshape(leaves, -1)
    order = np.argsort(cells, axis=None, kind="stable")
    used, firsts = np.unique(cells.ravel()[order], return_index=True)
    values = tree.value[paths.leaves].astype(f64).repeat(cells.shape[1], axis=0)[order]
    # A leaf sees a row only through o, so with many rows it pays to tabulate every o once.
    table = None
    if 2**slots < count and cells.size * 2**slots <= 64 * CELLS:
        patterns = np.arange(2**slots) >> np.arange(slots)[:, None] & 1
        table = _integrals(paths.share, patterns, pairs).reshape(cells.size, -1)[order]
        places = np.arange(cells.size)[:, None] << slots
        bits = (1 << np.arange(slots)).astype(np.min_scalar_type(2**slots))
    chunk = max(16, CELLS // cells.size)
    for first in range(0, count, chunk):
        passed = paths.passed(tree, forest, features, np.arange(first, min(first + chunk, count)))
        if table is None:
            terms = _integrals(paths.share, passed, pairs).reshape(cells.size, -1)[order]
        else:
            pattern = sum(passed[:, slot] * bit for slot, bit in enumerate(bits))
            terms = table.take(places + np.asarray(pattern)[order // cells.shape[1]])
        parts = zip(np.split(terms, firsts[1:]), np.split(values, firsts[1:]), strict=True)
        yield slice(first, first + chunk), used, np.array([part.T @ value for part, value in parts])


def _along_path(tree: Tree, features: Features, total: Array, weight: float) -> None:
    """Saabas's approximation: each split on the row's path is credited with its change in the mean."""
    means, rows, node = _node_means(tree), np.arange(features.shape[0]), leaf_ids(tree, features)
    change = weight * (means - means[tree.parent])
    while len(rows := rows[node > 0]):
        node = node[node > 0]
        total[tree.feature[tree.parent[node]], rows] += change[node]
        node = tree.parent[node]


def _weighted_trees(model: Model, trees: range) -> Iterator[tuple[Tree, float, slice]]:
    for index in trees:
        tree, first = model.trees[index], model.tree_output[index]
        weight = 1.0 if model.tree_weights is None else float(model.tree_weights[index])
        yield tree, weight, slice(first, first + tree.value.shape[1])


def _add_exact(total: Array, model: Model, features: Features, trees: range, pairs: bool) -> None:
    for tree, weight, outputs in _weighted_trees(model, trees):
        for rows, used, values in _exact(tree, features, pairs):
            total[used, rows, outputs] += weight * values


def contributions(model: Model, features: Features, start: Array, trees: range, approximate: bool) -> Array:
    """(rows, outputs, features + 1). The last column is the expected margin, so a row sums to its margin."""
    total = np.zeros((model.num_feature + 1, *start.shape))
    total[-1] = start
    if model.linear is not None:
        total[-1] += model.linear[-1]
        for feature in range(features.shape[1]):
            rows, x = features.column(feature)
            total[feature, rows] = x[:, None] * model.linear[feature]
    for tree, weight, outputs in _weighted_trees(model, trees):
        total[-1, :, outputs] += weight * _node_means(tree)[0]
        if approximate:
            _along_path(tree, features, total[:, :, outputs], weight)
    if not approximate:
        _add_exact(total, model, features, trees, pairs=False)
    return total.transpose(1, 2, 0).astype(f32, order="C")


def interactions(model: Model, features: Features, start: Array, trees: range, approximate: bool) -> Array:
    """(rows, outputs, features + 1, features + 1). The diagonal makes each line sum to its contribution."""
    size = model.num_feature + 1
    total = np.zeros((size * size, *start.shape))
    if not approximate:
        _add_exact(total, model, features, trees, pairs=True)
    square = total.reshape(size, size, *start.shape)
    lines = contributions(model, features, start, trees, approximate).transpose(2, 0, 1)
    total[:: size + 1] += lines - square.sum(axis=1)
    return square.transpose(2, 3, 0, 1).astype(f32, order="C")

"""The margins of the training rows, kept up to date from round to round."""

import numpy as np

from refimpl.arrays import Array
from refimpl.data import DMatrix
from refimpl.model import Model
from refimpl.predict import leaf_ids

KEPT_LEAF_BYTES = 100 * 2**20  # DART adds every tree again each round; beyond this, rows walk the trees again


class Margins:
    def __init__(self, model: Model, data: DMatrix, start: Array) -> None:
        self.model, self.data, self._start = model, data, start
        self._sum, self._trees_summed = start.copy(), 0
        self._leaves: list[Array] = []

    def current(self) -> Array:
        """With every tree, unweighted."""
        for index in range(self._trees_summed, len(self.model.trees)):
            self.add(index, leaf_ids(self.model.trees[index], self.data.features))
        return self._sum

    def add(self, index: int, leaves: Array) -> None:
        """Add the next tree, whose leaf for each row is already known."""
        self._add(self._sum, index, self.model.trees[index].value, leaves)
        self._trees_summed = index + 1

    def weighted(self, weights: Array) -> Array:
        """With each tree's leaves multiplied by its weight, which is 0 for a dropped tree."""
        margin = self._start.copy()
        for index, (tree, weight) in enumerate(zip(self.model.trees, weights, strict=True)):
            if index < len(self._leaves):
                leaves = self._leaves[index]
            else:
                leaves = leaf_ids(tree, self.data.features).astype(np.min_scalar_type(len(tree.left)))
                if index == len(self._leaves) and index * leaves.nbytes < KEPT_LEAF_BYTES:
                    self._leaves.append(leaves)
            if weight:
                self._add(margin, index, tree.value * weight, leaves)
        return margin

    def _add(self, margin: Array, index: int, values: Array, leaves: Array) -> None:
        first = self.model.tree_output[index]
        margin[:, first : first + values.shape[1]] += values.take(leaves, axis=0)

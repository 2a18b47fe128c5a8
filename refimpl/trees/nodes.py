"""The nodes of a tree while it grows: their sums, their constraints, and the best split found for each."""

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.model import Tree
from refimpl.releases import Quirk
from refimpl.trees.gain import Bounds, Gain, over_outputs

ROOT = np.zeros(1, np.intp)


class Nodes:
    """One entry per node id. The right child's id follows the left child's."""

    def __init__(self, formula: Gain, num_feature: int, root_sums: Array) -> None:
        self.formula, self.count = formula, 1
        size, outputs = 128, len(root_sums)
        self.parent, self.left, self.depth, self.feature = np.zeros((4, size), np.intp)  # left is 0 at a leaf
        self.sums, self.left_sums, self.right_sums = np.zeros((3, size, outputs), complex)
        self.weight, self.lower, self.upper = np.zeros((3, size, outputs), f32)
        self.score = np.zeros(size)
        self.gain, self.threshold = np.zeros((2, size), f32)
        self.default_left = np.zeros(size, bool)
        self.categories: dict[int, Array | None] = {}
        signs = formula.params.monotone_constraints
        self._signs = signs + (0,) * (num_feature - len(signs))
        self._paths: dict[int, frozenset[int]] = {0: frozenset()}
        self.lower[0], self.upper[0] = -np.inf, np.inf
        self._settle(ROOT, root_sums[None], formula.weight(root_sums[None], self.bounds(ROOT)))

    def bounds(self, ids: Array) -> Bounds:
        return self.lower[ids], self.upper[ids]

    def sign(self, features: Array) -> Array:
        return np.take(self._signs, features) if self.formula.monotone else features * 0

    def interacting(self, ids: Array) -> Array:
        """(nodes, features): those on the node's path, and those in a group that holds the whole path."""
        groups = self.formula.params.interaction_constraints
        allowed = np.ones((len(ids), len(self._signs)), bool)
        for row, node in zip(allowed, ids if groups is not None else (), strict=False):
            if path := self._paths[node]:
                features = path.union(*(group for group in groups or () if path.issubset(group)))
                row[:] = np.isin(np.arange(len(row)), list(features))
        return allowed

    def has_empty_child(self, ids: Array) -> Array:
        """Such a split wins only under Quirk.EMPTY_CHILD_ALLOWED, and then only `exact` makes it."""
        return ~(self.left_sums[ids].imag.any(axis=1) & self.right_sums[ids].imag.any(axis=1))

    def split(self, ids: Array, left: Array | None = None) -> Array:
        """Apply the splits held at `ids`. Returns the children, each left one before its sibling."""
        left = self.count + 2 * np.arange(len(ids)) if left is None else left
        children = np.stack([left, left + 1], axis=1).ravel()
        self._reserve(int(children.max()) + 1)
        self.left[ids] = left
        self.parent[children] = ids.repeat(2)
        self.depth[children] = self.depth[ids].repeat(2) + 1
        sums = self.left_sums[ids], self.right_sums[ids]
        sign = self.sign(self.feature[ids])
        w_left, w_right = self.formula.child_weights(*sums, self.bounds(ids), sign)
        self._settle(np.append(left, left + 1), np.concatenate(sums), np.concatenate([w_left, w_right]))
        if self.formula.monotone:
            middle = w_left + (w_right - w_left) / 2 if self.formula.vector else (w_left + w_right) / 2
            for child, direction in (left, sign[:, None]), (left + 1, -sign[:, None]):
                self.upper[child] = np.where(direction > 0, middle, self.upper[ids])
                self.lower[child] = np.where(direction < 0, middle, self.lower[ids])
        if self.formula.params.interaction_constraints is not None:
            for child, parent in zip(children, ids.repeat(2), strict=True):
                self._paths[child] = self._paths[parent] | {int(self.feature[parent])}
        return children

    def tree(self, eta: np.float32, exact: bool) -> Tree:
        """The saved form, whose statistics depend on the method."""
        formula, ids = self.formula, np.arange(self.count)
        left, weight, sums = self.left[ids], self.weight[ids], self.sums[ids]
        is_split = left > 0
        value = weight * eta
        if not exact:  # a split node's statistics are worked out again, within its own bounds
            rejoined = self.left_sums[ids] + self.right_sums[ids]
            own = formula.weight(sums if formula.vector else rejoined, self.bounds(ids))
            if formula.vector and Quirk.VECTOR_ROUNDING in formula.release:
                value[1:] = formula.optimum(sums[1:]) * eta
            weight = np.where(is_split[:, None], own, value if self.count > 1 or formula.vector else weight)
        return Tree(
            left=np.where(is_split, left, -1),
            right=np.where(is_split, left + 1, -1),
            parent=np.append(-1, self.parent[1 : self.count]),
            feature=self.feature[ids] * is_split,
            threshold=np.where(is_split, self.threshold[ids], 0),
            default_left=self.default_left[ids] & is_split,
            value=np.where(is_split[:, None], 0, value),
            weight=weight,
            gain=np.where(is_split | exact, self.gain[ids], 0),
            cover=self._cover(exact),
            deleted=np.zeros(self.count, bool),
            categories={
                n: codes for n, codes in sorted(self.categories.items()) if codes is not None and left[n]
            },
        )

    def _cover(self, exact: bool) -> Array:
        def total(sums: Array) -> Array:
            hessians = sums[: self.count].imag
            if self.formula.vector and self.count == 1:
                return over_outputs(hessians.astype(f32))
            if not (self.formula.vector and Quirk.VECTOR_ROUNDING in self.formula.release):
                return over_outputs(hessians)
            cover = np.zeros(self.count, f32)
            for column in hessians.T:
                cover += column
            return cover

        rejoined = (self.left[: self.count] > 0) & (not exact)
        return np.where(rejoined, total(self.left_sums) + total(self.right_sums), total(self.sums)).astype(
            f32
        )

    def _settle(self, ids: Array, sums: Array, weight: Array) -> None:
        self.sums[ids], self.weight[ids] = sums, weight
        self.score[ids] = over_outputs(self.formula.score(sums, weight))

    def _reserve(self, count: int) -> None:
        self.count = max(self.count, count)
        while len(self.left) < count:
            for name, column in vars(self).items():
                if isinstance(column, np.ndarray):
                    setattr(self, name, np.concatenate([column, np.zeros_like(column)]))

"""Where the rows go in a given tree, and which columns its nodes drew. This is all that later trees need."""

from functools import cached_property

import numpy as np

from refimpl.arrays import Array
from refimpl.features import Features
from refimpl.model import Tree
from refimpl.predict import leaf_ids
from refimpl.trees.bins import Bins
from refimpl.trees.grow import BATCH, Task, leaf_of_row
from refimpl.trees.histogram import Histograms

WHOLE_COLUMN_LEVELS = 7


class Route:
    def __init__(self, tree: Tree, task: Task, features: Features) -> None:
        self.tree, self.task, self.levels = tree, task, tree.levels()
        self.split_levels = [level[tree.left[level] >= 0] for level in self.levels[:-1]]
        self.live = np.sort(np.concatenate(self.levels))
        self.splits = self.live[tree.left[self.live] >= 0]
        self.depth = np.zeros(len(tree.left), np.intp)
        for depth, level in enumerate(self.levels):
            self.depth[level] = depth
        for node in np.flatnonzero(tree.deleted).tolist():
            self.depth[node] = self.depth[tree.parent[node]] + 1
        numeric = [node for node in self.splits.tolist() if node not in tree.categories]
        edges = task.source.bins.edges if isinstance(task.source, Histograms) else None
        # Bins cannot say where a threshold between two cuts sends a row.
        self.off_the_cuts = edges is not None and any(
            tree.threshold[node] not in edges[tree.feature[node]] for node in numeric
        )
        self.leaves = leaf_ids(tree, features) if self.off_the_cuts else self._by_bins_or_values()
        self.searched = self._searched()
        drawn = task.columns.draw(self.depth[self.searched])
        self.searched, self.drawn = (
            self.searched[~tree.deleted[self.searched]],
            drawn[~tree.deleted[self.searched]],
        )

    @property
    def is_full(self) -> bool:
        """Whether growth ended because there are `max_leaves` leaves."""
        return self.task.method != "exact" and 0 < self.task.formula.params.max_leaves <= len(self.splits) + 1

    def rows(self, node: int) -> Array:
        below, parts = [node], []
        while below:
            if (node := below.pop()) in self._leaf_rows:
                parts.append(self._leaf_rows[node])
            else:
                below += [int(self.tree.right[node]), int(self.tree.left[node])]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    @cached_property
    def _leaf_rows(self) -> dict[int, Array]:
        return _grouped(self.leaves, np.flatnonzero(self.tree.is_leaf))

    def _by_bins_or_values(self) -> Array:
        """The leaf of each row. Near the root, testing whole columns is cheaper than picking out a node's rows."""
        tree, task = self.tree, self.task
        rows, top = {0: np.arange(len(task.pairs))}, 0
        if isinstance(task.source, Histograms) and len(self.splits) and not tree.categories:
            top = min(len(self.split_levels), WHOLE_COLUMN_LEVELS)
            reached = _reached(tree, task.source.bins, 0, top).astype(np.intp)
            if top == len(self.split_levels):
                return reached
            rows = _grouped(reached, np.flatnonzero((self.depth == top) | tree.is_leaf))
        for splits, children in zip(self.split_levels[top:], self.levels[top + 1 :], strict=True):
            rows.update(zip(children.tolist(), task.divide(tree, splits, rows), strict=True))
        self._leaf_rows = rows
        return leaf_of_row(rows, len(task.pairs))

    def _searched(self) -> Array:
        """The nodes for which a split was sought, in the order in which they drew their columns."""
        params, count = self.task.formula.params, len(self.depth)
        if self.is_full and len(self.splits):  # the children of the last batch of splits are never looked at
            last_level = int(np.count_nonzero(self.depth == self.depth[-1])) // 2
            count -= 2 * (1 if params.grow_policy == "lossguide" else (last_level - 1) % BATCH + 1)
        return np.flatnonzero(self.depth[:count] < (params.max_depth or np.inf))


def _reached(tree: Tree, bins: Bins, node: int, levels: int) -> Array:
    """Where each row would be, `levels` below `node`. Unsigned ids wrap around, so left − right is safe."""
    if not levels or tree.left[node] < 0:
        return np.array(node, np.min_scalar_type(len(tree.left)))
    left, right = (_reached(tree, bins, child, levels - 1) for child in (tree.left[node], tree.right[node]))
    goes_left = bins.goes_left(None, tree.feature[node], tree.threshold[node], tree.default_left[node], None)
    return right + goes_left.view(np.uint8) * (left - right)


def _grouped(node_of_row: Array, ids: Array) -> dict[int, Array]:
    """The rows of each of the ascending `ids`, among which is every row's node."""
    keys = node_of_row.astype(np.min_scalar_type(ids[-1]))  # small keys get a radix sort
    ends = np.bincount(node_of_row, minlength=ids[-1] + 1).cumsum()[ids]
    return dict(zip(ids.tolist(), np.split(np.argsort(keys, kind="stable"), ends[:-1]), strict=True))

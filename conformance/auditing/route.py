"""Where the rows go in a given tree, and which columns its nodes drew. This is all that later trees need."""

import numpy as np

from refimpl.arrays import Array
from refimpl.features import Features
from refimpl.model import Tree
from refimpl.predict import leaf_ids
from refimpl.trees.grow import BATCH, Task, leaf_of_row
from refimpl.trees.histogram import Histograms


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
        self.off_the_cuts = edges is not None and any(
            tree.threshold[node] not in edges[tree.feature[node]] for node in numeric
        )
        if self.off_the_cuts:  # bins cannot say where such a threshold sends a row
            self.leaves = leaf_ids(tree, features)
            parts = np.split(
                np.argsort(self.leaves, kind="stable"),
                np.bincount(self.leaves, minlength=len(tree.left)).cumsum(),
            )
            self._leaf_rows = {leaf: parts[leaf] for leaf in np.flatnonzero(tree.is_leaf).tolist()}
        else:
            self._leaf_rows = {0: np.arange(len(task.pairs))}
            for splits, children in zip(self.split_levels, self.levels[1:], strict=True):
                self._leaf_rows.update(
                    zip(children.tolist(), task.divide(tree, splits, self._leaf_rows), strict=True)
                )
            self.leaves = leaf_of_row(self._leaf_rows, len(task.pairs))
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

    def _searched(self) -> Array:
        """The nodes for which a split was sought, in the order in which they drew their columns."""
        params, count = self.task.formula.params, len(self.depth)
        if self.is_full and len(self.splits):  # the children of the last batch of splits are never looked at
            last_level = int(np.count_nonzero(self.depth == self.depth[-1])) // 2
            count -= 2 * (1 if params.grow_policy == "lossguide" else (last_level - 1) % BATCH + 1)
        return np.flatnonzero(self.depth[:count] < (params.max_depth or np.inf))

"""Growing one tree: which node is split next, and when growth stops."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refimpl.arrays import EPSILON, Array
from refimpl.errors import InputError
from refimpl.model import Tree
from refimpl.releases import Quirk
from refimpl.trees.binned_scans import binned_scans
from refimpl.trees.exact_scans import SortedColumns, exact_scans
from refimpl.trees.gain import Gain, over_outputs
from refimpl.trees.histogram import Histograms
from refimpl.trees.nodes import ROOT, Nodes
from refimpl.trees.sampling import ColumnSample
from refimpl.trees.search import search

BATCH = 256  # xgboost splits this many nodes of a level before it draws columns for their children


@dataclass
class Task:
    """All that one tree is grown from."""

    method: str
    formula: Gain
    eta: np.float32
    source: Histograms | SortedColumns
    pairs: Array  # (rows, outputs): g + ih, which is 0 in rows that were not sampled
    columns: ColumnSample
    sampled: Array | None = None  # `exact` does not even see the values of the other rows

    def permitted(self, nodes: Nodes, ids: Array) -> Array:
        """(ids, features): what the interaction constraints let each node split on."""
        permitted = nodes.interacting(ids)
        if self.formula.params.interaction_constraints is None:
            return permitted
        if self.formula.vector and ids.any() and Quirk.VECTOR_INTERACTS_AT_ROOT in self.formula.release:
            raise InputError(
                "interaction_constraints: this release's vector trees fail on them below the root"
            )
        if self.method == "exact" and Quirk.EXACT_ROOT_FEATURES_BY_ROWS in self.formula.release:
            permitted[ids == 0, len(self.pairs) :] = False
        return permitted

    def allowed(self, nodes: Nodes, ids: Array) -> Array:
        """The permitted features among the columns that each node now draws."""
        return self.permitted(nodes, ids) & self.columns.draw(nodes.depth[ids])

    def divide(self, nodes: Nodes | Tree, ids: Array, rows: dict[int, Array]) -> list[Array]:
        """Take `ids` out of `rows`, and return the rows of their children, each left one first."""
        table = self.source.bins if isinstance(self.source, Histograms) else self.source
        parts = []
        for node in ids.tolist():
            test = (
                nodes.feature[node],
                nodes.threshold[node],
                nodes.default_left[node],
                nodes.categories.get(node),
            )
            own = rows.pop(node)
            left = table.goes_left(own, *test)
            parts += [own.compress(left), own.compress(~left)]
        return parts

    def sampled_only(self, row_sets: Sequence[Array]) -> Sequence[Array]:
        return row_sets if self.sampled is None else [rows[self.sampled[rows]] for rows in row_sets]


def grow(task: Task) -> tuple[Tree, Array]:
    """The tree, and the leaf of each row."""
    rows = {0: np.arange(len(task.pairs))}
    source = task.source
    nodes = (
        _grow_binned(task, source, rows)
        if isinstance(source, Histograms)
        else _grow_exact(task, source, rows)
    )
    return nodes.tree(task.eta, task.method == "exact"), leaf_of_row(rows, len(task.pairs))


def leaf_of_row(rows: dict[int, Array], num_row: int) -> Array:
    leaves = np.empty(num_row, np.intp)
    for leaf, members in rows.items():
        leaves[members] = leaf
    return leaves


def running_total(pairs: Array) -> Array:
    """The sum over the first axis, from first to last; `sum` would add pairwise."""
    return np.cumsum(pairs, axis=0)[-1] if len(pairs) else pairs.sum(axis=0)


def _grow_binned(task: Task, histograms: Histograms, rows: dict[int, Array]) -> Nodes:
    """`depthwise` splits in the order of node ids, and `lossguide` in the order of gains."""
    params, bins = task.formula.params, histograms.bins
    by_gain = params.grow_policy == "lossguide"
    ids, built = ROOT, histograms.build([rows[0]], task.pairs)
    from_bins = task.method == "hist" and not task.formula.vector and not bins.has_missing.any()
    addends = built[0, bins.first_slot[0] :][: bins.sizes[0]] if from_bins else task.pairs
    nodes = Nodes(task.formula, bins.num_feature, running_total(addends))
    queue: list[tuple[float, int, Array]] = []
    spare_leaves = params.max_leaves - 1 if params.max_leaves else np.inf
    while True:
        if len(ids):
            search(nodes, binned_scans(nodes, ids, task.allowed(nodes, ids), bins, built))
        worthwhile = (nodes.gain[ids] > EPSILON) & (nodes.gain[ids] >= params.gamma)
        worthwhile &= by_gain | ~nodes.has_empty_child(ids)
        for node, histogram, waits in zip(ids.tolist(), built, worthwhile, strict=False):
            if waits:
                priority = -nodes.gain[node] if by_gain else nodes.depth[node]
                heapq.heappush(queue, (float(priority), node, histogram))
        batch: list[tuple[float, int, Array]] = []
        while queue and len(batch) < min(spare_leaves, 1 if by_gain else BATCH):
            if batch and queue[0][0] != batch[0][0]:
                break
            batch.append(heapq.heappop(queue))
        parents = np.array([node for _, node, _ in batch], np.intp)
        if not batch or nodes.has_empty_child(parents).any():  # `lossguide` ends at a split that it refuses
            return nodes
        spare_leaves -= len(batch)
        parts = task.divide(nodes, parents, rows)
        ids = nodes.split(parents)
        rows.update(zip(ids.tolist(), parts, strict=True))
        if nodes.depth[ids[0]] == params.max_depth or not spare_leaves:
            ids = ids[:0]
            continue
        # Only the lighter child is built. Its sibling is what that leaves of the parent.
        covers = over_outputs(nodes.sums[ids].imag)
        lighter = np.arange(0, len(ids), 2) + (covers[1::2] < covers[::2])
        nothing = parts[0][:0]
        built = histograms.build(
            [part if i in lighter else nothing for i, part in enumerate(parts)], task.pairs
        )
        for child, (_, _, parent) in zip(lighter, batch, strict=True):
            np.subtract(parent, built[child], out=built[child ^ 1])


def _grow_exact(task: Task, columns: SortedColumns, rows: dict[int, Array]) -> Nodes:
    """Level by level, whatever γ and `max_leaves` say. Each node adds up its own rows again."""
    nodes = Nodes(task.formula, columns.num_feature, running_total(task.pairs))
    ids = ROOT
    for _ in range(task.formula.params.max_depth):
        row_sets = task.sampled_only([rows[node] for node in ids.tolist()])
        search(nodes, exact_scans(nodes, ids, task.allowed(nodes, ids), columns, row_sets, task.pairs))
        parents = ids[nodes.gain[ids] > EPSILON]
        if not len(parents):
            break
        parts = task.divide(nodes, parents, rows)
        sums = np.array([running_total(task.pairs.take(part, axis=0)) for part in parts])
        nodes.left_sums[parents], nodes.right_sums[parents] = sums[::2], sums[1::2]
        ids = nodes.split(parents)
        rows.update(zip(ids.tolist(), parts, strict=True))
    return nodes

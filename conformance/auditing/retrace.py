"""A given tree, filled with the sums of the rows that reach each node, and with bounds on those sums."""

from collections.abc import Iterator

import numpy as np

from conformance import bounds
from conformance.auditing.route import Route
from refimpl.arrays import Array
from refimpl.data import DMatrix
from refimpl.trees.binned_scans import binned_scans
from refimpl.trees.exact_scans import exact_scans
from refimpl.trees.histogram import Histograms
from refimpl.trees.nodes import Nodes
from refimpl.trees.round import Round
from refimpl.trees.search import Scan

SLOTS_AT_ONCE = 1 << 20


class Retrace:
    def __init__(self, route: Route, round: Round, own_gradients: bool, on_gpu: bool) -> None:
        """With `own_gradients`, g and h came from a custom objective, so no maths library is involved."""
        self.route, tree, task = route, route.tree, route.task
        shape = len(tree.left), task.pairs.shape[1]
        sums, self.pull = np.zeros(shape, complex), np.zeros(shape)
        for output, column in enumerate(task.pairs.T):
            np.add.at(sums[:, output], route.leaves, column)
            self.pull[:, output] = np.bincount(route.leaves, np.abs(column.real), shape[0])
        for splits in reversed(route.split_levels):
            for total in sums, self.pull:
                total[splits] = total[tree.left[splits]] + total[tree.right[splits]]
        self.nodes = nodes = Nodes(task.formula, round.data.num_col(), sums[0])
        for splits in route.split_levels:
            nodes.feature[splits] = tree.feature[splits]
            nodes.left_sums[splits], nodes.right_sums[splits] = (
                sums[tree.left[splits]],
                sums[tree.right[splits]],
            )
            nodes.split(splits, tree.left[splits])
        self.regrouping = bounds.regrouping(task.pairs)
        self.on_gpu = on_gpu
        self.error = np.broadcast_to(
            self.regrouping + (bounds.fixed_point(task.pairs) if on_gpu else 0), shape
        )
        self.exact_gradients = own_gradients or (round.objective.exact_arithmetic and not on_gpu)
        if not self.exact_gradients:
            heaviest = _heaviest_rows(route, round.data) * max(1.0, task.formula.params.scale_pos_weight)
            self.error = self.error + bounds.maths_library(
                round.objective, self.pull, sums.imag, heaviest[:, None]
            )
        self.weight_bound = bounds.weight(task.formula, sums, self.error)
        self._bounds_error = np.zeros(shape)
        for splits in route.split_levels if task.formula.monotone else ():
            left, right = tree.left[splits], tree.right[splits]
            inherited = np.maximum.reduce([self._bounds_error[splits], *self.weight_bound[[left, right]]])
            self._bounds_error[left] = self._bounds_error[right] = inherited + bounds.rounding(
                nodes.weight[left]
            )
        self.weight_bound += self._bounds_error

    def gains(self, ids: Array) -> tuple[Array, Array]:
        """The gain of the split now held at each of `ids`, and its bound."""
        nodes, formula = self.nodes, self.nodes.formula
        left, right, limits = nodes.left_sums[ids], nodes.right_sums[ids], nodes.bounds(ids)
        sign = nodes.sign(nodes.feature[ids])
        weights = *formula.child_weights(left, right, limits, sign), nodes.weight[ids]
        sums, errors = np.stack([left, right, nodes.sums[ids]]), (self.error[ids], self._bounds_error[ids])
        bound = bounds.score(formula, sums, np.stack(weights), *errors).sum(axis=0)
        # Whether the weights keep a monotone order is a question of its own.
        gain = formula.of_split(left, right, nodes.score[ids], limits, sign if formula.vector else 0 * sign)
        return gain, np.nan_to_num(bound, nan=np.inf)

    def scans(self, allowed: Array) -> Iterator[Scan]:
        """Every candidate of the searched nodes. `allowed` is (searched nodes, features)."""
        route, task = self.route, self.route.task
        if isinstance(task.source, Histograms):
            yield from self._binned_scans(task.source, allowed)
            return
        for depth in range(len(route.levels)):
            here = route.depth[route.searched] == depth
            ids = route.searched[here]
            row_sets = task.sampled_only([route.rows(node) for node in ids])
            yield from exact_scans(self.nodes, ids, allowed[here], task.source, row_sets, task.pairs)

    def _binned_scans(self, histograms: Histograms, allowed: Array) -> Iterator[Scan]:
        """Children come before parents, so each row is added once, and every other histogram is a sum."""
        route, left = self.route, self.route.tree.left
        searched, pending, order = set(route.searched.tolist()), [0], []
        while pending:
            order.append(node := pending.pop())
            if left[node] in searched:
                pending += [left[node], left[node] + 1]
        order.reverse()
        waiting: dict[int, Array] = {}
        step = max(1, SLOTS_AT_ONCE // (histograms.bins.num_slots * route.task.pairs.shape[1]))
        for start in range(0, len(order), step):
            batch = order[start : start + step]
            ids = np.array(batch)
            row_sets = [ids[:0] if left[node] in searched else route.rows(node) for node in batch]
            built = histograms.build(row_sets, route.task.pairs)
            for node, histogram in zip(batch, built, strict=True):
                if left[node] in searched:
                    np.add(waiting.pop(left[node]), waiting.pop(left[node] + 1), out=histogram)
                waiting[node] = histogram
            own = allowed[np.searchsorted(route.searched, ids)]
            yield from binned_scans(self.nodes, ids, own, histograms.bins, built)


def _heaviest_rows(route: Route, data: DMatrix) -> Array:
    """The largest row weight in each node. Query weights are scaled to a mean of 1."""
    tree = route.tree
    if data.weight is None or len(data.weight) != data.num_row():
        return np.ones(len(tree.left))
    heaviest = np.zeros(len(tree.left), data.weight.dtype)
    np.maximum.at(heaviest, route.leaves, data.weight)
    for splits in reversed(route.split_levels):
        heaviest[splits] = np.maximum(heaviest[tree.left[splits]], heaviest[tree.right[splits]])
    return heaviest

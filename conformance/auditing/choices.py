"""The choices in a tree: no allowed split was better, and each leaf had a reason to stop."""

from functools import cached_property

import numpy as np

from conformance import bounds
from conformance.auditing.limits import check_threshold
from conformance.auditing.numbers import check_gains
from conformance.auditing.record import Recorder
from conformance.auditing.retrace import Retrace
from refimpl.arrays import EPSILON, Array
from refimpl.model import Tree
from refimpl.trees.gain import over_outputs
from refimpl.trees.histogram import Histograms
from refimpl.trees.nodes import Nodes
from refimpl.trees.search import search


class Choices:
    """After this is built, `trace.nodes` holds the reference's best split of each node, not the tree's."""

    def __init__(self, trace: Retrace, gain: Array, bound: Array, record: Recorder) -> None:
        """`gain` and `bound` are those of the tree's own splits."""
        self.trace, self.record, self.tree = trace, record, trace.route.tree
        route, nodes = trace.route, trace.nodes
        self.own, self.own_bound, self.best, self.best_bound = np.zeros((4, len(self.tree.left)))
        self.own[route.splits], self.own_bound[route.splits] = gain, bound
        self._covers = over_outputs(nodes.sums.imag) / nodes.sums.shape[1]
        # A candidate that is allowed only within rounding cannot be held against the tree.
        self._least_cover = nodes.formula.least_cover + trace.error.imag.max(axis=1)
        nodes.feature[:], nodes.left_sums[:], nodes.right_sums[:] = 0, 0, 0
        search(
            nodes, trace.scans(route.task.permitted(nodes, route.searched) & route.drawn), self._least_cover
        )
        self.best[route.searched] = nodes.gain[route.searched]
        self.best_bound[route.searched] = trace.gains(route.searched)[1]

    def check_splits(self) -> None:
        tree, nodes, searched = self.tree, self.trace.nodes, self.trace.route.searched
        ids = searched[tree.left[searched] >= 0]
        same = (nodes.gain[ids] > 0) & (nodes.feature[ids] == tree.feature[ids])
        same &= (nodes.threshold[ids] == tree.threshold[ids]) & (
            nodes.default_left[ids] == tree.default_left[ids]
        )
        if tree.categories or nodes.categories:
            same &= np.array([_described(nodes, node) == _described(tree, node) for node in ids], bool)
        self.record.audit.error_share.setdefault("split.best", 0)
        for node in ids[~same].tolist():
            self._check_other_split(node)

    def _check_other_split(self, node: int) -> None:
        """The tree's split is not the reference's. A tie is allowed, but not a breach of convention."""
        tree, nodes, record = self.tree, self.trace.nodes, self.record
        own, best, bound = self.own[node], self.best[node], self.own_bound[node] + self.best_bound[node]
        check_threshold(self.trace, node, record)
        surely_allowed = self._covers[[tree.left[node], tree.right[node]]].min() >= self._least_cover[node]
        if best > own + bound:
            what = (
                f"{_described(nodes, node)} gains {best:.9g}, more than the tree's {_described(tree, node)}"
            )
            self._fault("split.best", node, what, best, own, bound)
        elif own > best + bound and surely_allowed:
            what = f"{_described(tree, node)} is not among the splits that these parameters try"
            self._fault("split.allowed", node, what, best, own, bound)
        elif best - own > bounds.MATERIAL * (abs(best) + 2 * abs(nodes.score[node])):
            record.doubt(node, "the sums are too ill-conditioned to say whether a better split exists")
        elif best > 0 and nodes.feature[node] == tree.feature[node] and self._is_convention(node):
            if nodes.default_left[node] != tree.default_left[node]:
                ours, theirs = ("left" if each.default_left[node] else "right" for each in (nodes, tree))
                what = f"missing values go {theirs}, but should go {ours}"
                record.fault("split.default-direction", node, what, ours, theirs)
            else:
                ours, theirs = _described(nodes, node), _described(tree, node)
                record.fault(
                    "split.threshold",
                    node,
                    f"{theirs} should be {ours}, which divides the rows alike",
                    ours,
                    theirs,
                )
        elif best > own:
            shares = record.audit.error_share
            shares["split.best"] = max(shares["split.best"], float((best - own) / bound))

    def _is_convention(self, node: int) -> bool:
        """Whether both splits divide the rows alike, and regrouped sums cannot have told them apart."""
        trace, task = self.trace, self.trace.route.task
        if trace.on_gpu:  # its scans run in another order
            return False
        rows = trace.route.rows(node)
        rows = rows[task.pairs[rows].any(axis=1)]
        ours, theirs = (
            task.divide(each, np.array([node]), {node: rows})[0] for each in (trace.nodes, self.tree)
        )
        if not np.array_equal(ours, theirs) or (node in self.tree.categories and trace.regrouping.any()):
            return False
        sums = np.stack([trace.nodes.left_sums[node], trace.nodes.right_sums[node]])
        w, none = trace.nodes.weight[[self.tree.left[node], self.tree.right[node]]], np.zeros(sums.shape)
        moved, rounded = (
            bounds.score(task.formula, sums, w, error, none).sum() for error in (trace.regrouping, none)
        )
        return bool(moved - rounded <= bounds.REGROUPING_ODDS * rounded / bounds.FORMULA_ROUNDINGS)

    def _fault(self, rule: str, node: int, what: str, *values: float) -> None:
        """Without λ, an empty category's weight is noise over noise, and so is its place in the order."""
        params, source = self.trace.nodes.formula.params, self.trace.route.task.source
        capped = isinstance(source, Histograms) and any(
            source.bins.sizes[source.bins.categorical] > params.max_cat_threshold
        )
        if capped and not params.reg_lambda and self.trace.regrouping.any():
            self.record.doubt(node, f"{what}, but with lambda 0 rounding decides which categories are tried")
        else:
            self.record.fault(rule, node, what, *values)

    @cached_property
    def pruned(self) -> Array:
        """The leaves of an `exact` tree that were splits until γ took them."""
        return np.intersect1d(self.tree.parent[self.tree.deleted], self.trace.route.live)

    def check_pruned_gains(self) -> None:
        """A pruned node keeps its gain, which may be that of a split that only rounding allowed."""
        ids, stated = self.pruned, self.tree.gain
        if len(ids) and stated is not None:
            best = np.where(
                self.trace.error[ids].imag.any(axis=1), np.fmax(self.best, stated)[ids], self.best[ids]
            )
            check_gains(self.trace, ids, best, self.best_bound[ids], self.record)

    def check_leaves(self) -> None:
        route, tree, params = self.trace.route, self.tree, self.trace.nodes.formula.params
        self.record.audit.error_share.setdefault("leaf.stop", 0)
        if route.is_full:
            return
        leaves = route.searched[tree.left[route.searched] < 0]
        if route.task.method != "exact":
            refused = self.trace.nodes.has_empty_child(leaves) & (self.best[leaves] > 0)
            leaves = leaves[~(refused | (refused.any() and params.grow_policy == "lossguide"))]
        # `exact` makes every split that gains, and leaves a trace of those that it prunes.
        untried = (route.task.method == "exact") & ~np.isin(leaves, self.pruned)
        needed = np.maximum(np.where(untried, 0, params.gamma), EPSILON)
        for node, least in zip(leaves, needed, strict=True) if (self.best[leaves] > needed).any() else ():
            best, bound = self.best[node], self.best_bound[node]
            split = _described(self.trace.nodes, node)
            what = f"the tree stops at depth {route.depth[node]}, where {split} gains {best:.9g}"
            if best - bound > least:
                self._fault("leaf.stop", node, what, best, least, bound)
            elif best - least > bounds.MATERIAL * (best + 2 * abs(self.trace.nodes.score[node])):
                self.record.doubt(node, f"{what}; the sums are too ill-conditioned to say whether it should")

    def check_order(self) -> None:
        """While a node with a sure gain waited, no split of lower priority was made."""
        route, tree, params = self.trace.route, self.tree, self.trace.nodes.formula.params
        if route.task.method == "exact":
            return
        made = route.splits[np.argsort(tree.left[route.splits])]
        ids = np.arange(len(tree.left), dtype=float)
        low, high = self.best - self.best_bound, self.own + self.own_bound
        waiting = route.searched[low[route.searched] > max(params.gamma, EPSILON)]
        waiting = waiting[~self.trace.nodes.has_empty_child(waiting)]
        if params.grow_policy == "depthwise":
            low = high = -ids
        turn = np.where(tree.left >= 0, tree.left // 2, len(made))
        for node in waiting.tolist():
            meanwhile = made[(node + 1) // 2 : turn[node]]
            if len(early := meanwhile[high[meanwhile] < low[node]]):
                what = f"under {params.grow_policy}, this node comes before node {early[0]}, which was split first"
                self.record.fault(
                    "split.best" if tree.left[node] >= 0 else "leaf.stop", node, what, node, early[0]
                )


def _described(splits: Nodes | Tree, node: int) -> str:
    categories, feature = splits.categories.get(node), splits.feature[node]
    test = f"< {splits.threshold[node] + 0:.9g}" if categories is None else f"not in {categories.tolist()}"
    return f"feature {feature} {test} (missing {'left' if splits.default_left[node] else 'right'})"

"""The trees of one round: each is grown, perhaps refitted, and then passed through the other updaters."""

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.data import DMatrix
from refimpl.model import Tree
from refimpl.objectives.base import Objective, labels
from refimpl.predict import leaf_ids
from refimpl.releases import Quirk
from refimpl.trees.gain import Gain
from refimpl.trees.grow import Task, grow
from refimpl.trees.histogram import Histograms, paired
from refimpl.trees.revise import prune, refresh
from refimpl.trees.updaters import check_supported, stages


class Round:
    """`outputs` is the slice of the margin's columns that a tree serves. `leaves` holds each row's leaf."""

    def __init__(self, objective: Objective, data: DMatrix, margin: Array, g: Array, h: Array) -> None:
        self.objective, self.data, self.g, self.h = objective, data, g, h
        self.residual = labels(data) - margin if objective.refits_leaves else None
        params, width = objective.params, margin.shape[1]
        self.formula = Gain(
            params, objective.release, params.multi_strategy == "multi_output_tree" and width > 1
        )
        self.method, self.revisers = stages(params)
        self.eta = params.eta / f32(params.num_parallel_tree)
        self.outputs = [slice(0, width)] if self.formula.vector else [slice(k, k + 1) for k in range(width)]
        check_supported(self.formula, data, objective.refits_leaves)

    def grown(self, task: Task, outputs: slice) -> tuple[Tree, Array]:
        tree, leaves = grow(task)
        self.refit(tree, leaves, task, outputs)
        return self.revised(tree, self.counted(tree, leaves, task), outputs)

    def refit(self, tree: Tree, leaves: Array, task: Task, outputs: slice) -> None:
        """Where the objective asks for it, each leaf becomes a quantile of the residuals of its sampled rows."""
        if self.residual is None or self.method == "exact" or self.revisers:
            return
        rows = np.flatnonzero(task.pairs.imag.any(axis=1))
        weight = None if self.data.weight is None else self.data.weight[rows]
        for column, residual in enumerate(self.residual[rows, outputs].T):
            ids, quantiles = self.objective.refit(residual, weight, leaves[rows], outputs.start + column)
            tree.value[ids, column] = quantiles * self.eta

    def counted(self, tree: Tree, leaves: Array, task: Task) -> Array:
        """The leaves that go into the margin: those that rows reached by their bins, or those of `predict`."""
        codes_as_numbers = self.formula.vector and self.data.categorical.any() and not tree.categories
        if not isinstance(task.source, Histograms) or not (task.source.bins.has_outliers or codes_as_numbers):
            return leaves
        forest = self.formula.params.num_parallel_tree > 1
        by_bins = (
            Quirk.FOREST_MARGIN_FOLLOWS_BINS if forest else Quirk.MARGIN_FOLLOWS_BINS
        ) in self.formula.release
        return leaves if by_bins else leaf_ids(tree, self.data.features)

    def revised(self, tree: Tree, leaves: Array, outputs: slice) -> tuple[Tree, Array]:
        for reviser in self.revisers:
            if reviser == "prune":
                tree, leaves = prune(tree, leaves, self.formula.params, self.eta)
            else:
                leaves = leaf_ids(tree, self.data.features)
                tree = refresh(
                    tree, leaves, paired(self.g[:, outputs], self.h[:, outputs]), self.formula, self.eta
                )
        return tree, leaves

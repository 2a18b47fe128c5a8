"""The numbers that a tree states: each node's cover, weight, leaf value and gain."""

import numpy as np

from conformance import bounds
from conformance.auditing.record import Recorder
from conformance.auditing.retrace import Retrace
from refimpl.arrays import Array
from refimpl.model import Tree
from refimpl.trees.gain import over_outputs

CANCELLATION = 0.01  # a weight below this share of Σ|g|/(H + λ) is as good as 0, and is measured against that


def check_numbers(trace: Retrace, expected: Tree, record: Recorder) -> None:
    route, tree, formula = trace.route, trace.route.tree, trace.nodes.formula
    live, splits, eta = route.live, route.splits, float(route.task.eta)
    leaves = np.setdiff1d(live, splits, assume_unique=True)
    if tree.cover is not None and expected.cover is not None:
        cover = expected.cover[live]
        bound = over_outputs(trace.error[live].imag) + tree.weight.shape[1] * bounds.rounding(cover)
        record.compare("node.cover", "the cover", live, cover, tree.cover[live], bound, np.abs(cover))
    sums = trace.nodes.sums[: len(expected.left)]
    floor = np.nan_to_num(
        CANCELLATION * trace.pull[: len(sums)] / (np.abs(sums.imag) + formula.params.reg_lambda)
    )

    def weights(rule: str, what: str, ids: Array, ours: Array, theirs: Array, factor: Array | float) -> None:
        bound = factor * trace.weight_bound[ids] + bounds.rounding(ours[ids])
        record.compare(
            rule, what, ids, ours[ids], theirs[ids], bound, np.abs(ours[ids]) + factor * floor[ids]
        )

    weights("leaf.value", "the leaf's value", leaves, expected.value, tree.value, eta)
    scaled = route.task.method != "exact" and (len(live) > 1 or formula.vector)
    factor = np.where(scaled & (tree.left[live] < 0), eta, 1)[:, None]
    weights("node.weight", "the weight", live, expected.weight, tree.weight, factor)


def check_gains(trace: Retrace, ids: Array, gain: Array, bound: Array, record: Recorder) -> None:
    stated = trace.route.tree.gain
    if stated is not None:
        scale = np.abs(gain) + 2 * np.abs(trace.nodes.score[ids])
        record.compare("split.gain", "the gain", ids, gain, stated[ids], bound, scale)

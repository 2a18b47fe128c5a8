"""What makes a split allowed: depth, leaf count, γ, child weight, constraints, columns and thresholds."""

import numpy as np
from numpy.typing import ArrayLike

from conformance.auditing.record import Recorder
from conformance.auditing.retrace import Retrace
from refimpl.arrays import EPSILON, Array, f32
from refimpl.trees.gain import over_outputs
from refimpl.trees.histogram import Histograms


def check_limits(trace: Retrace, gain: Array, bound: Array, record: Recorder) -> None:
    """`gain` and `bound` belong to the tree's splits, which `trace.nodes` must still hold."""
    route, tree, nodes, formula = trace.route, trace.route.tree, trace.nodes, trace.nodes.formula
    splits, params, exact = route.splits, formula.params, route.task.method == "exact"

    def require(rule: str, what: str, valid: Array, limit: ArrayLike, observed: Array) -> None:
        for at in np.flatnonzero(~valid):
            record.fault(rule, splits[at], what, np.broadcast_to(limit, len(splits))[at], observed[at])

    depth = route.depth[splits] + 1
    require(
        "split.allowed",
        "the split lies below max_depth",
        depth <= (params.max_depth or np.inf),
        params.max_depth,
        depth,
    )
    count = (tree.left[splits] + 3) // 2  # leaves, once this split is made
    most = np.inf if exact else params.max_leaves or np.inf
    require("split.allowed", "the split makes more leaves than max_leaves", count <= most, most, count)
    stated = gain + bound if tree.gain is None else tree.gain[splits]
    spared = exact & ((tree.left[tree.left[splits]] >= 0) | (tree.left[tree.right[splits]] >= 0))
    least = np.where(spared, 0, params.gamma).clip(np.nextafter(EPSILON, f32(1)))
    require("split.allowed", "the split's gain is below gamma", stated >= least, least, stated)
    sides = np.stack([nodes.left_sums[splits], nodes.right_sums[splits]])
    lighter = over_outputs(sides.imag).min(axis=0) / sides.shape[2]
    heavy = lighter + trace.error[splits].imag.max(axis=1, initial=0) >= formula.least_cover
    require(
        "split.allowed", "a child is lighter than min_child_weight", heavy, params.min_child_weight, lighter
    )
    features = tree.feature[splits]
    if formula.monotone:
        left, right = tree.left[splits], tree.right[splits]
        breach = nodes.sign(features)[:, None] * (nodes.weight[left] - nodes.weight[right])
        ordered = ~(breach > trace.weight_bound[left] + trace.weight_bound[right]).any(axis=1)
        require(
            "constraint.monotone",
            "the children's weights are in the wrong order",
            ordered,
            0,
            breach.max(axis=1),
        )
    permitted = route.task.permitted(nodes, splits)[np.arange(len(splits)), features]
    for node in splits[~permitted]:
        what = f"feature {tree.feature[node]} may not interact with those above it"
        record.fault("constraint.interaction", node, what, None, tree.feature[node])
    is_split = tree.left[route.searched] >= 0
    for node in route.searched[
        is_split & ~route.drawn[np.arange(len(is_split)), tree.feature[route.searched]]
    ]:
        what = f"feature {tree.feature[node]} is not among the columns drawn for this node"
        record.fault("sample.columns", node, what, None, tree.feature[node])


def check_threshold(trace: Retrace, node: int, record: Recorder) -> None:
    """A numeric threshold is a cut; under `exact`, it lies midway between its neighbours or just beyond them."""
    tree, task = trace.route.tree, trace.route.task
    feature, threshold = tree.feature[node], tree.threshold[node]
    if isinstance(task.source, Histograms):
        permitted, what = task.source.bins.edges[feature], f"a cut of feature {feature}"
    else:
        values = task.source.features.at(task.sampled_only([trace.route.rows(node)])[0], feature)
        below, above = np.sort(values[values < threshold])[-1:], np.sort(values[values >= threshold])[:1]
        if len(below) and len(above):
            permitted = np.append((below + above) * f32(0.5), above[(below + above) * f32(0.5) == below])
        else:
            permitted = np.append(below + (np.abs(below) + EPSILON), above - (np.abs(above) + EPSILON))
        what = "midway between the node's neighbouring values"
    if node not in tree.categories and len(permitted) and threshold not in permitted:
        nearest = permitted[np.nan_to_num(np.abs(permitted - threshold), nan=np.inf).argmin()]
        record.fault(
            "split.threshold", node, f"the threshold {threshold:.9g} is not {what}", nearest, threshold
        )

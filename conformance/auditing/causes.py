"""What a faulty tree's numbers reveal about how it was really trained."""

from collections import Counter

import numpy as np

from conformance.auditing.retrace import Retrace
from conformance.results import Finding
from refimpl.arrays import Array
from refimpl.trees.round import Round

AGREEMENT = 0.01  # estimates name a cause if they lie this close together, as a share of their shift


def likely_cause(findings: list[Finding], trace: Retrace, round: Round) -> str | None:
    by_rule = {
        rule: [each for each in findings if each.rule == rule] for rule in {each.rule for each in findings}
    }
    if at_root := [each for each in by_rule.get("node.cover", []) if each.node == 0]:
        return _rows_cause(at_root[0], round)
    if "node.cover" in by_rule:
        return None
    if "leaf.value" in by_rule:
        return _leaves_cause(by_rule, trace)
    route, tree = trace.route, trace.route.tree
    if by_rule.keys() == {"leaf.stop"}:
        depths = {int(route.depth[each.node]) for each in findings}
        if depths == {len(route.levels) - 1}:
            return f"the tree fits max_depth = {depths.pop()}, not {round.formula.params.max_depth}"
        return "growth stopped early, as with a larger gamma or min_child_weight, or a smaller max_leaves"
    if "split.best" in by_rule:
        better = Counter(int(trace.nodes.feature[each.node]) for each in by_rule["split.best"])
        if hidden := [feature for feature in better if feature not in tree.feature[route.splits]]:
            name = round.data.feature_names[hidden[0]] if round.data.feature_names else hidden[0]
            return f"feature {name} is better but never used in this tree; it may have been hidden during training"
    if "split.threshold" in by_rule and len(by_rule["split.threshold"]) > len(route.splits) / 2:
        return "the thresholds fit another tree_method or max_bin"
    return None


def _rows_cause(root: Finding, round: Round) -> str:
    share = root.observed / root.expected if root.expected else np.inf
    if round.formula.params.subsample < 1:
        return "the root covers other rows than this seed samples; check seed, subsample and the order of the rows"
    rows = round.data.num_row() * (share - 1)
    if round.data.weight is None and abs(rows - np.round(rows)) < 0.05 < abs(rows):
        return f"the root covers {abs(rows):.0f} rows {'fewer' if rows < 0 else 'more'} than the data"
    return (
        f"the root's cover is {share:.6g} times the data's; check the rows, their weights and the objective"
    )


def _leaves_cause(by_rule: dict[str, list[Finding]], trace: Retrace) -> str | None:
    """Each leaf solves value = −η·(G − α·sign G)/(H + λ) for one parameter at a time."""
    tree, params, eta = trace.route.tree, trace.nodes.formula.params, float(trace.route.task.eta)
    value = tree.value[tree.is_leaf].ravel().astype(float)
    sums = trace.nodes.sums[np.flatnonzero(tree.is_leaf)].ravel()[value != 0]
    value = value[value != 0]
    G, H = sums.real, sums.imag
    T, curvature = G - params.reg_alpha * np.sign(G), H + params.reg_lambda
    estimates = {
        "lambda": (params.reg_lambda, -eta * T / value - H),
        "eta": (params.eta, -value * curvature / T * params.num_parallel_tree),
        "alpha": (params.reg_alpha, np.abs(G) - np.abs(value) * curvature / eta),
    }
    wrong = {each.node for each in by_rule["leaf.value"]}
    for name, (given, fits) in estimates.items() if len(wrong) > 1 else ():
        if _agree(fits, float(given)):
            return f"these leaves fit {name} = {np.median(fits):.4g}, not {given:.4g}"
    sizes = np.abs(tree.value[np.array(list(wrong))]).max(axis=1) / eta
    if len(wrong) > 1 and np.ptp(sizes) == 0:
        return f"these leaves fit max_delta_step = {sizes[0]:.4g}, not {params.max_delta_step:.4g}"
    if root := [each for each in by_rule.get("node.weight", []) if each.node == 0]:
        shift = (root[0].expected - root[0].observed) * (trace.nodes.sums[0, 0].imag + params.reg_lambda)
        return (
            f"the covers agree, but the sum of g differs by {shift:.4g}; check the labels and the base margin"
        )
    return "only this leaf is off; it may have been edited" if len(wrong) == 1 else None


def _agree(fits: Array, given: float) -> bool:
    low, middle, high = np.quantile(fits, [0.1, 0.5, 0.9]) if len(fits) else np.full(3, np.nan)
    return bool(
        high - low < AGREEMENT * abs(middle - given) or high - low < 1e-5 * abs(middle) < abs(middle - given)
    )

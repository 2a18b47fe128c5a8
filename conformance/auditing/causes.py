"""What a faulty tree's numbers reveal about how it was really trained."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.auditing.retrace import Retrace
from conformance.results import Finding
from refimpl.trees.round import Round

AGREEMENT = 0.02  # a parameter is named if its fitted value leaves at most this share of the error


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
    """Solve value = −η·(G − α·sign G)/(H + λ) for one parameter at a time, and see if it then fits every leaf."""
    tree, formula, eta = trace.route.tree, trace.nodes.formula, float(trace.route.task.eta)
    params, leaves, wrong = (
        formula.params,
        np.flatnonzero(tree.is_leaf),
        {each.node for each in by_rule["leaf.value"]},
    )
    sums, w = trace.nodes.sums[leaves], tree.value[leaves] / eta
    G, H, expected = sums.real, sums.imag, formula.optimum(sums)
    estimates = {
        "max_delta_step": np.full(w.shape, np.abs(w).max()),
        "eta": params.eta * w / expected,
        "reg_lambda": (np.abs(G) - params.reg_alpha) / np.abs(w) - H,
        "reg_alpha": np.abs(G) - np.abs(w) * (H + params.reg_lambda),
    }
    for name, fits in estimates.items() if len(wrong) > 1 else ():
        fit: Any = np.median(fits[[leaf in wrong for leaf in leaves]])
        other = replace(formula, params=replace(params, **{name: fit}))
        refitted = other.optimum(sums) * other.params.eta / params.eta
        if np.abs(refitted - w).max() < AGREEMENT * np.abs(expected - w).max():
            return (
                f"these leaves fit {name.removeprefix('reg_')} = {fit:.4g}, not {getattr(params, name):.4g}"
            )
    if root := [each for each in by_rule.get("node.weight", []) if each.node == 0]:
        shift = (root[0].expected - root[0].observed) * (trace.nodes.sums[0, 0].imag + params.reg_lambda)
        return (
            f"the covers agree, but the sum of g differs by {shift:.4g}; check the labels and the base margin"
        )
    return "only this leaf is off; it may have been edited" if len(wrong) == 1 else None

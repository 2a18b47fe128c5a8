"""The audit of one tree, given the gradients that the model's own earlier trees lead to."""

import copy
from dataclasses import fields, replace

import numpy as np

from conformance import bounds
from conformance.auditing.causes import likely_cause
from conformance.auditing.choices import Choices
from conformance.auditing.limits import check_limits
from conformance.auditing.numbers import check_gains, check_numbers
from conformance.auditing.record import Audit, Recorder
from conformance.auditing.retrace import Retrace
from conformance.auditing.route import Route
from refimpl.arrays import Array
from refimpl.model import Tree
from refimpl.trees.grow import Task
from refimpl.trees.round import Round

FINDINGS_PER_TREE = 20
# At one node, a wrong choice explains wrong numbers, and a wrong cover explains a wrong weight.
RULE_ORDER = (
    "split.threshold",
    "split.default-direction",
    "node.cover",
    "leaf.value",
    "node.weight",
    "split.gain",
)
CHOICE_RULES = {"split.threshold", "split.best", "split.allowed", "leaf.stop"}


def audit_tree(
    tree: Tree, index: int, round: Round, task: Task, outputs: slice, custom: bool, on_gpu: bool
) -> tuple[Audit, Array]:
    """The result, and the leaf of each row."""
    params = task.formula.params
    draws_later = params.colsample_bylevel < 1 or params.colsample_bynode < 1
    fresh = replace(task, columns=copy.deepcopy(task.columns, {id(params): params})) if draws_later else task
    route = Route(tree, task, round.data.features)
    trace, audit = Retrace(route, round, custom, on_gpu), Audit(nodes=len(route.live))
    record, exact = Recorder(audit, index), task.method == "exact"

    expected = trace.nodes.tree(task.eta, exact)
    round.refit(expected, route.leaves, task, outputs)
    check_numbers(trace, expected, record)
    gain, bound = trace.gains(route.splits)
    check_gains(trace, route.splits, gain, bound, record)
    check_limits(trace, gain, bound, record)
    choices = Choices(trace, gain, bound, record)
    choices.check_splits()
    choices.check_leaves()
    choices.check_pruned_gains()
    if audit.ok:
        choices.check_order()

    # What rounding noise decided, and what grew below a pruned node, only growing the tree again can show.
    if not audit.ok or len(choices.pruned):
        regrown, _ = round.grown(fresh, outputs)
        if _identical(tree, regrown):
            return Audit(error_share=dict.fromkeys(audit.error_share, 0), nodes=audit.nodes), route.leaves
        if audit.ok:
            _check_pruning(choices, regrown, record)
    if task.method == "approx" and not trace.exact_gradients and route.off_the_cuts:
        _allow_for_other_cuts(record)
    audit.findings.sort(key=lambda each: (each.node, (*RULE_ORDER, each.rule).index(each.rule)))
    if audit.findings:
        audit.findings[0].cause = likely_cause(audit.findings, trace, round)
    del audit.findings[FINDINGS_PER_TREE:], audit.unchecked[1:]
    return audit, route.leaves


def _identical(tree: Tree, regrown: Tree) -> bool:
    """In all that the file holds. Deleted nodes predict nothing."""
    if not np.array_equal(tree.left, regrown.left) or tree.categories.keys() != regrown.categories.keys():
        return False
    tree, regrown = (replace(each, feature=each.feature * (each.left >= 0)) for each in (tree, regrown))
    arrays = [(getattr(tree, each.name), getattr(regrown, each.name)) for each in fields(Tree)]
    pairs = [(a[~tree.deleted], b[~tree.deleted]) for a, b in arrays if isinstance(a, np.ndarray)]
    pairs += [(codes, regrown.categories[node]) for node, codes in tree.categories.items()]
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def _check_pruning(choices: Choices, regrown: Tree, record: Recorder) -> None:
    """A pruned node had no split below it that was worth γ."""
    tree, gamma, twin = choices.tree, choices.trace.nodes.formula.params.gamma, {0: 0}
    for node in choices.trace.route.splits:
        other = twin.get(node)
        tests = (
            (each.feature[at], each.threshold[at], each.default_left[at])
            for each, at in ((tree, node), (regrown, other or 0))
        )
        if other is not None and regrown.left[other] >= 0 and len(set(tests)) == 1:
            twin[tree.left[node]], twin[tree.right[node]] = regrown.left[other], regrown.right[other]
    assert regrown.gain is not None
    for node in choices.pruned:
        if node not in twin:
            record.doubt(node, "this node was pruned below a tied split, so what grew under it is not known")
            continue
        below, strongest = [twin[node]], 0.0
        while below:
            if regrown.left[other := below.pop()] >= 0:
                strongest = max(strongest, regrown.gain[other])
                below += [regrown.left[other], regrown.right[other]]
        if strongest > gamma + (bound := choices.best_bound[node] + bounds.rounding(np.asarray(strongest))):
            record.fault(
                "leaf.stop", node, "a split below this pruned node is worth gamma", strongest, gamma, bound
            )


def _allow_for_other_cuts(record: Recorder) -> None:
    """`approx` sketches by h, so another maths library may move a cut. The numbers still have to agree."""
    findings = record.audit.findings
    if findings and {each.rule for each in findings} <= CHOICE_RULES:
        first = min(findings, key=lambda each: (each.rule != "split.threshold", each.node))
        record.doubt(first.node, f"{first.summary}: max_bin is wrong, or rounding in h moved the cuts")
        findings.clear()

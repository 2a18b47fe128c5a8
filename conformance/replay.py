"""Replay: the reference trains by itself, and the two models are compared.

They must be identical wherever only + - * / and sqrt are involved. With exp, log or tanh, another maths
library may move a gradient by a step, so they may differ if the audit finds every node of both within bounds.
"""

import json

from conformance.auditing import Audit, audit_model
from conformance.compare import Comparison, Difference, value_at
from conformance.findings import Discrepancy
from conformance.judge import REFUSAL, Judge
from conformance.probes import trees
from conformance.results import Json
from conformance.subjects.reference import Library
from refimpl.errors import InputError
from refimpl.model_file import read_model
from refimpl.objectives import make_objective
from refimpl.params import parse_params

IDENTICAL, WITHIN_BOUNDS, TIE, BOTH_REFUSE = (
    "identical",
    "within bounds",
    "first differ at a tie",
    "refused by both",
)
CHOICES = ("left_children", "split_indices", "split_type", "default_left", "categories")


def replay(judge: Judge, case: Json, may_refuse: bool = False, audit: bool = True) -> Json:
    """`case` holds the inputs of the probe `trees.train`. With `audit`, an identical model is audited too."""
    expected = judge.reference(trees.train, case, may_refuse)
    observed = judge.observe(trees.train, case, may_refuse=REFUSAL in expected)
    discrepancy = judge.discrepancy(trees.train, case, expected, observed)
    if REFUSAL in expected:
        judge.settle(discrepancy)
        kind = BOTH_REFUSE
    elif discrepancy:
        kind = _excuse(judge, case, discrepancy)
    else:
        kind = IDENTICAL
        if audit:
            audited(judge, case, observed)
    judge.replays[kind] += 1
    return observed


def audited(judge: Judge, case: Json, seen: Json, discrepancy: Discrepancy | None = None) -> bool:
    """Raises the audit's first finding. False if the audit could not check every part of the model."""
    audit = _audit(judge, case, seen["model"])
    if audit and audit.findings:
        first = audit.findings[0]
        if discrepancy:  # its difference makes a reproducer, and the audit knows the rule
            discrepancy.rule = first.rule
            raise discrepancy
        place = Difference(("model",), first.expected, first.observed, first.bound, first.tree, first.node)
        raise Discrepancy(first.rule, first.summary, None, case, place, observed=seen)
    judge.note_error_share(audit.error_share if audit else {})
    return bool(audit and audit.ok)


def _audit(judge: Judge, case: Json, text: str) -> Audit | None:
    if case.get("then"):
        return None  # the audit knows one set of parameters and one table
    try:
        model, _ = read_model(json.loads(text))
    except InputError as error:
        raise Discrepancy("model.shape", f"the saved model cannot be read: {error}", None, case) from None
    data = trees.matrix(Library(judge.release), case["x"], case["info"])
    custom = None if case.get("gradients") is None else trees.injected(case["gradients"])
    return audit_model(model, data, case["params"], judge.release, custom=custom)


def _excuse(judge: Judge, case: Json, discrepancy: Discrepancy) -> str:
    expected, observed = discrepancy.expected, discrepancy.observed
    objective = make_objective(parse_params(case["params"], case["info"].get("feature_names")), judge.release)
    complete = audited(judge, case, observed, discrepancy)
    if not complete or objective.exact_arithmetic or case.get("gradients") is not None:
        raise discrepancy
    differences = Comparison({"model": expected["model"]}, observed).differences
    ours = _audit(judge, case, expected["model"])
    if not differences or not (ours and ours.ok) or not all(map(_is_audited, differences)):
        raise discrepancy
    # The models differ, so the subject's margins are held to its own model.
    scoring = {"model": observed["model"], "x": case["x"], "info": case["info"]}
    judge.settle(judge.discrepancy(trees.train, case, judge.reference(trees.score, scoring), observed))
    document = json.loads(observed["model"])
    return TIE if any(_is_choice(each, document) for each in differences) else WITHIN_BOUNDS


def _is_audited(difference: Difference) -> bool:
    return difference.tree is not None or bool({"base_score", "weights", "ti+", "tj-"} & set(difference.path))


def _is_choice(difference: Difference, document: Json) -> bool:
    """Whether the two trees split differently here, as against holding slightly different numbers."""
    if difference.node is None:
        return bool(set(CHOICES) & set(difference.path))
    field, tree = difference.path[-2], value_at(document, difference.path[1:-2])
    return field in CHOICES or (field == "split_conditions" and tree["left_children"][difference.node] >= 0)

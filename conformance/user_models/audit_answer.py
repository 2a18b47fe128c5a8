"""What an audit found, as a verdict in words and as findings for the report."""

from copy import deepcopy

import numpy as np

from conformance.auditing import Audit
from conformance.ledger import entry_for
from conformance.report.trees import drawn_tree
from conformance.report.wording import counted, place
from conformance.results import Check, Finding, Outcome, Subject, Verdict
from conformance.rules import COMPLETE
from conformance.user_models.answer import Answer
from conformance.user_models.categories import NAMES_IN_ORDER
from conformance.user_models.datasets import Dataset
from conformance.user_models.models import UserModel
from conformance.user_models.names import listed
from conformance.user_models.parameters import LOST, Setup
from refimpl.boosting import DEFAULT_BASE_SCORE
from refimpl.model import Model, Tree
from refimpl.releases import Quirk

MOST_DRAWN = 50  # findings that get their trees
# The field of a node that a finding's expected value would replace.
NODE_FIELDS = {
    "leaf.value": "value",
    "node.cover": "cover",
    "split.gain": "gain",
    "split.threshold": "threshold",
    "split.default-direction": "default_left",
}
OWN_NUMBERS = ("node.cover", "node.weight", "leaf.value", "split.gain")  # no other feature enters these


def audit_answer(found: Audit, trained: UserModel, dataset: Dataset, setup: Setup, strict: bool) -> Answer:
    verdict, headline = _verdict(found, trained, dataset, strict)
    notes = dataset.notes + _notes(verdict, setup, trained, dataset)
    subject = Subject(f"xgboost {trained.release}", str(trained.release), notes=notes)
    answer = Answer(
        "audit", verdict, headline, subjects=[subject], rules=[COMPLETE] if found.unchecked else []
    )
    for finding in found.findings[:MOST_DRAWN]:
        _draw(finding, trained.model)
    answer.findings = [*found.findings, *map(_known_defect, found.defects)]
    for rule in dict.fromkeys([*found.error_share, *(finding.rule for finding in answer.findings)]):
        cited = [finding.known for finding in answer.findings if finding.rule == rule]
        outcome: Outcome = "new discrepancy" if None in cited else "known discrepancy" if cited else "agrees"
        share = None if None in cited else found.error_share.get(rule)  # it covers only what passed
        answer.checks.append(Check(rule, subject.name, outcome, error_share=share))
    answer.checks += [Check(COMPLETE.id, subject.name, "not checked", detail=why) for why in found.unchecked]
    return answer


def _verdict(found: Audit, trained: UserModel, dataset: Dataset, strict: bool) -> tuple[Verdict, str]:
    model, guessed = trained.model, dataset.coder.guessed
    defects = f"{counted(len(found.defects), 'known defect')} of xgboost {trained.release}"
    if found.findings and _may_follow_from_guess(found.findings, model, guessed):
        return "undecided", (
            f"The model does not fit these data if the codes of {listed([*guessed])} follow the sorted names, "
            f"and the file does not say that they do. To decide, {NAMES_IN_ORDER}."
        )
    if found.findings and _had_custom_objective(found.findings[0], model):
        return "undecided", (
            "The intercept was never estimated, as happens under a custom objective. "
            "To decide, pass that objective to conformance.audit as obj=."
        )
    if found.findings:
        first = found.findings[0]
        where = f"At {place(first)}, " if place(first) else "First, "
        cause = f" Likely cause: {first.cause}." if first.cause else ""
        return (
            "differs",
            f"The model is not what these data and parameters give. {where}{first.summary}.{cause}",
        )
    if strict and found.defects:
        return "differs", f"The model is affected by {defects}, which --strict counts."
    if found.unchecked:
        extent = "Nothing wrong was found, but not everything" if found.error_share else "Nothing"
        return "undecided", f"{extent} could be checked: {found.unchecked[0]}."
    nodes = f"all {counted(found.nodes, 'node')} of {counted(len(model.trees), 'tree')}"
    headline = (
        f"The model is what these data and parameters give: {nodes if model.trees else 'its weights'} agree."
    )
    return "conforms", headline + (f" It is affected by {defects}." if found.defects else "")


def _had_custom_objective(first: Finding, model: Model) -> bool:
    unset = model.boost_from_average and np.all(model.base_score == DEFAULT_BASE_SCORE)
    return first.rule == "intercept.value" and bool(unset)


def _may_follow_from_guess(findings: list[Finding], model: Model, guessed: dict[str, int | None]) -> bool:
    """Wrong codes for a label spoil the first round. For a feature, they spoil its splits and all below them."""
    index, features = findings[0].tree, {*guessed.values()}
    if None in features and (index or 0) < model.round_starts[min(1, model.num_rounds)]:
        return True
    if index is None or not features - {None}:
        return False
    tree, here = model.trees[index], [each for each in findings if each.tree == index]
    splits = {node for node in tree.categories if tree.feature[node] in features}
    own = [each for each in here if each.rule in OWN_NUMBERS and each.node is not None]
    if any(not splits & _nodes_that_enter(tree, each) for each in own):
        return False
    return len(own) < len(here) or any(each.node in splits for each in own)


def _nodes_that_enter(tree: Tree, finding: Finding) -> set[int]:
    """The splits that decide a node's numbers: those above it, and for its gain its own."""
    path = [finding.node or 0]
    while tree.parent[path[-1]] >= 0:
        path.append(int(tree.parent[path[-1]]))
    return {*path} if finding.rule == "split.gain" else {*path[1:]}


def _notes(verdict: Verdict, setup: Setup, trained: UserModel, dataset: Dataset) -> list[str]:
    differs, guessed = verdict == "differs", listed([*dataset.coder.guessed])
    notes = {
        "This release is not in the table, so it is held to the one before it.": not trained.release.known,
        f"The model does not hold the codes of {guessed}; those of the sorted names were tested.": guessed,
        f"The config holds only defaults. If it came from a loaded model: {LOST}.": differs
        and setup.only_defaults,
        "What neither the parameters nor the model file state was taken at its default.": (
            differs and not setup.from_config and not setup.from_wrapper
        ),
    }
    return [note for note, applies in notes.items() if applies]


def _known_defect(quirk: Quirk) -> Finding:
    entry = entry_for(quirk)
    assert entry, "only the ledger says that a quirk is a defect"
    return Finding(entry.rule, quirk.summary, entry.id, kind=entry.kind, upstream=entry.upstream)


def _draw(finding: Finding, model: Model) -> None:
    """The expected tree is the model's own, with the expected value put in at the one node."""
    if finding.tree is None or finding.node is None:
        return
    tree, expected = model.trees[finding.tree], np.asarray(finding.expected)
    finding.observed_tree = drawn_tree(tree, model.feature_names, finding.node)
    values = getattr(corrected := deepcopy(tree), NODE_FIELDS.get(finding.rule, ""), None)
    if values is not None and expected.dtype.kind in "bif" and expected.size == values[0].size:
        values[finding.node] = expected.reshape(values[0].shape)
        finding.expected_tree = drawn_tree(corrected, model.feature_names, finding.node)

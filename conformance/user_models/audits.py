"""Is this model what these data and parameters give?"""

import os
import time
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from conformance.auditing import Audit, audit_model
from conformance.ledger import entry_for
from conformance.report.trees import drawn_tree
from conformance.report.wording import counted, place
from conformance.results import Check, Finding, Json, Subject
from conformance.user_models.answer import Answer
from conformance.user_models.categories import HOW_TO_NAME
from conformance.user_models.datasets import Dataset, Request, read_dataset
from conformance.user_models.models import UserModel, open_model
from conformance.user_models.names import listed
from conformance.user_models.parameters import LOST, Setup, completed, read_setup
from refimpl.arrays import Array
from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.model import Model
from refimpl.params import parse_params

WHOLE_MODEL = "model.shape"
MOST_DRAWN = 50  # findings that get their trees
# The field of a node that a finding's expected value would replace.
NODE_FIELDS = {"leaf.value": "value", "node.cover": "cover", "split.gain": "gain", "split.threshold": "threshold", "split.default-direction": "default_left"}


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    params: Any = None,
    obj: Callable[[Array, DMatrix], tuple[Array, Array]] | None = None,
    strict: bool = False,
    workers: int | None = 1,
    progress: Callable[[int, int], None] | None = None,
    **reading: Any,
) -> Answer:
    """Verify every node of `model`: a path, a Booster or a scikit-learn wrapper. `.ok` says that it conforms.

    A live object supplies its own `params`. `obj` is a custom objective, as for xgboost.train. `workers=None`
    uses all cores. `reading` holds fields of `datasets.Request`.
    """
    started, trained = time.time(), open_model(model)
    if y is None and not isinstance(X, DMatrix):
        raise InputError("label: an audit needs the labels that trained the model")
    if workers is not None and workers < 1:
        raise InputError("jobs: must be 1 or more")
    source = trained.live if params is None else params
    setup = Setup({}, after_loading=True) if source is None else read_setup(source)
    raw = completed(setup, trained.model)
    parse_params(raw, trained.model.feature_names)  # a mistake here should not wait for a large table
    dataset = read_dataset(X, Request.of(y, setup, raw, reading), trained, training=True)
    subject = Subject(f"xgboost {trained.release}", str(trained.release), notes=dataset.notes)
    answer = Answer("audit", "undecided", "", subjects=[subject])
    try:
        if setup.after_loading:
            raise NotModelledError(f"the training parameters are missing: {LOST}")
        custom = _custom(obj, setup, dataset.matrix)
        cores = workers or os.cpu_count() or 1
        found = audit_model(trained.model, dataset.matrix, raw, trained.release, custom=custom, workers=cores, progress=progress)
    except NotModelledError as error:
        answer.headline = f"Nothing was checked, because {error}."
        answer.checks = [Check(WHOLE_MODEL, subject.name, "not checked", detail=str(error))]
    else:
        found.findings += _missing_rounds(setup, trained.model)
        _record(answer, found, trained)
        _conclude(answer, found, trained, dataset, strict)
        subject.notes += _notes(answer, setup, trained, dataset)
    facts = {"model": trained.hash() | _size(trained.model), "data": dataset.describe()}
    return answer.finish(started, **facts, params=None if setup.after_loading else raw)


def _custom(obj: Callable[..., Any] | None, setup: Setup, data: DMatrix) -> Callable[[Array], Any] | None:
    """xgboost hands a single output to an objective as a flat array."""

    def flat(values: Any) -> Array:
        return values[:, 0] if values.shape[1] == 1 else values

    if obj:
        return lambda margin: obj(flat(margin), data)
    weights = {} if data.weight is None else {"sample_weight": data.weight}
    own = setup.custom
    return own and (lambda margin: own(flat(data.label), flat(margin), **weights))


def _missing_rounds(setup: Setup, model: Model) -> list[Finding]:
    is_forest = model.num_rounds == 1 and model.num_parallel_tree == setup.rounds
    stopped = setup.stops_early or "best_iteration" in model.attributes
    if setup.rounds is None or setup.rounds <= model.num_rounds or is_forest or stopped:
        return []
    summary = "The model has fewer rounds than the parameters ask for."
    return [Finding(WHOLE_MODEL, summary, expected=setup.rounds, observed=model.num_rounds)]


def _record(answer: Answer, found: Audit, trained: UserModel) -> None:
    name = answer.subjects[0].name
    for finding in found.findings[:MOST_DRAWN]:
        _draw(finding, trained.model)
    answer.findings += found.findings
    for quirk in found.defects:
        entry = entry_for(quirk)
        defect = Finding(entry.rule if entry else WHOLE_MODEL, quirk.summary, entry.id if entry else quirk.id, kind="defect")
        defect.upstream = entry and entry.upstream
        answer.findings.append(defect)
    for rule in dict.fromkeys([*found.error_share, *(finding.rule for finding in answer.findings)]):
        cited = [finding.known for finding in answer.findings if finding.rule == rule]
        outcome: Any = "new discrepancy" if None in cited else "known discrepancy" if cited else "agrees"
        answer.checks.append(Check(rule, name, outcome, error_share=found.error_share.get(rule)))
    answer.checks += [Check(WHOLE_MODEL, name, "not checked", detail=reason) for reason in found.unchecked]


def _draw(finding: Finding, model: Model) -> None:
    """The expected tree is the model's own, with the expected value put in at the one node."""
    if finding.tree is None or finding.node is None:
        return
    tree = model.trees[finding.tree]
    finding.observed_tree = drawn_tree(tree, model.feature_names, finding.node)
    values = getattr(expected := deepcopy(tree), NODE_FIELDS.get(finding.rule, ""), None)
    if values is not None and np.asarray(finding.expected).dtype.kind in "bif" and np.size(finding.expected) == values[0].size:
        values[finding.node] = np.reshape(finding.expected, values[0].shape)
        finding.expected_tree = drawn_tree(expected, model.feature_names, finding.node)


def _conclude(answer: Answer, found: Audit, trained: UserModel, dataset: Dataset, strict: bool) -> None:
    defects = counted(len(found.defects), "known defect") + f" of xgboost {trained.release}"
    if found.findings:
        first = found.findings[0]
        where = f"The first discrepancy is at {place(first)}" if place(first) else "The first discrepancy"
        answer.verdict = "differs"
        answer.headline = f"The model is not what these data and parameters give. {where}: {first.summary}"
        if _may_follow_from_guess(found, trained.model, dataset):
            answer.verdict = "undecided"
            answer.headline = (
                f"The model does not fit these data if the codes of {listed(dataset.coder.guessed)} follow the "
                f"sorted names, and the file does not say that they do. To decide, {HOW_TO_NAME.partition(', or')[0]}."
            )
    elif strict and found.defects:
        answer.verdict, answer.headline = "differs", f"The model is affected by {defects}, which --strict counts."
    elif found.unchecked:
        answer.headline = f"Nothing wrong was found, but not everything could be checked: {found.unchecked[0]}"
    else:
        size = _size(trained.model)
        parts = f"all {counted(found.nodes, 'node')} of {counted(size['trees'], 'tree')}" if size["trees"] else "its weights"
        answer.verdict = "conforms"
        answer.headline = f"The model is what these data and parameters give: {parts} agree."
        answer.headline += f" It is affected by {defects}." if found.defects else ""


def _may_follow_from_guess(found: Audit, model: Model, dataset: Dataset) -> bool:
    """Wrong codes for a feature send rows the wrong way at its splits, which the covers below them show."""
    guessed, names = dataset.coder.guessed, model.feature_names
    if not guessed or not names or not set(guessed) <= set(names):
        return bool(guessed)
    first = found.findings[0]
    features = [names.index(name) for name in guessed]
    earlier = model.trees[: first.tree or 0]
    confirmed = {int(tree.feature[node]) for tree in earlier for node in tree.categories}
    return first.tree is not None and not confirmed >= set(features)


def _notes(answer: Answer, setup: Setup, trained: UserModel, dataset: Dataset) -> list[str]:
    notes = []
    if not trained.release.known:
        notes.append("This release is not in the table, so it is held to the behaviour of the one before it.")
    if dataset.coder.guessed:
        notes.append(f"The model does not hold the codes of {listed(dataset.coder.guessed)}; those of the sorted names were tested.")
    if answer.verdict == "differs" and setup.from_config and setup.only_defaults:
        notes.append(f"The config holds only defaults. If it came from a loaded model: {LOST}.")
    elif answer.verdict == "differs" and not setup.from_config and trained.live is None:
        notes.append("A parameter that is neither in --params nor in the model file was taken at its default.")
    return notes


def _size(model: Model) -> Json:
    return {"rounds": model.num_rounds, "trees": len(model.trees), "objective": model.objective["name"]}

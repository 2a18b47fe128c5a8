"""Does one release score a model as the release that saved it does?"""

from dataclasses import replace

import numpy as np

from conformance.ledger import Entry, ledger
from conformance.report.wording import counted
from conformance.results import Check, Finding
from conformance.subjects import Crashed, Refused, Unsupported
from conformance.user_models.differences import change_by_row, unequal
from conformance.user_models.real_releases import Side, complaint, load_and_score
from conformance.user_models.scores import predictions
from refimpl.arrays import Array, f32
from refimpl.boosting import DEFAULT_BASE_SCORE
from refimpl.data import DMatrix
from refimpl.releases import Quirk

RULE = "travel.releases"
SLACK = 64 * float(np.finfo(f32).eps)  # only for recognising what was lost


def cross_load(saver: Side, loader: Side, data: DMatrix) -> tuple[Check, list[Finding]]:
    model = f"the model saved by {saver.name}"
    try:
        seen = load_and_score(loader, saver, data)
    except (Refused, Crashed, Unsupported) as error:
        detail = f"It cannot load {model}: {complaint(error)}"
        return Check(
            RULE, loader.name, "crashed" if isinstance(error, Crashed) else "refused", 1, detail=detail
        ), []
    change = change_by_row(saver.trained.prediction, seen)
    if not change.any():
        return Check(RULE, loader.name, "agrees", 1, detail=f"It scores {model} alike."), []
    moved = f"{np.count_nonzero(change):,} of {counted(len(change), 'row')}"
    summary = f"{loader.name} loads {model}, but scores {moved} differently, by up to {change.max():.3g}."
    findings = [
        Finding(
            RULE,
            summary,
            entry.id,
            subject=loader.name,
            kind=entry.kind,
            upstream=entry.upstream,
            cause=entry.summary,
        )
        for entry in _losses(saver, loader, data, seen)
    ]
    check = Check(RULE, loader.name, "known discrepancy" if findings else "new discrepancy", 1)
    return check, findings or [Finding(RULE, summary, subject=loader.name)]


def _losses(saver: Side, loader: Side, data: DMatrix, seen: Array) -> list[Entry]:
    """The ledger's entries for what an older release drops, if the model without those parts scores as `seen`."""
    model, names = saver.trained.model, []
    assert model

    def only_loader_has(quirk: Quirk) -> bool:
        return quirk in loader.trained.release and quirk not in saver.trained.release

    if only_loader_has(Quirk.SCALAR_INTERCEPT) and data.base_margin is None:
        model = replace(model, base_score=np.full(1, DEFAULT_BASE_SCORE, f32))
        names.append("old-release-drops-intercept")
    if model.tree_weights is not None and only_loader_has(Quirk.DART_IS_A_BOOSTER):
        model = replace(model, tree_weights=None)
        names.append("old-release-drops-dart-weights")
    if model.tree_weights is not None and only_loader_has(Quirk.DART_WEIGHTS_OUTSIDE_MODEL):
        model = replace(model, tree_weights=None)
        names.append("old-release-drops-nested-dart-weights")
    expected = predictions(model, loader.trained.release, data)
    explained = expected.size == seen.size and not unequal(expected.ravel(), seen.ravel(), SLACK).any()
    return [ledger()[name] for name in names] if explained else []

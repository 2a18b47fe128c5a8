"""Audit: verify a model's own trees, node by node, against the data and parameters.

Gradients come from the model's own earlier trees, so a tie or a fault in one tree does not cascade.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from conformance.auditing.follower import Follower
from conformance.auditing.record import Audit
from conformance.auditing.shape import check_shape
from conformance.auditing.workers import follow_in_parallel
from conformance.ledger import entry_for
from refimpl.boosting import CustomGradient
from refimpl.data import DMatrix
from refimpl.model import Model
from refimpl.params import RawParams, parse_params
from refimpl.releases import Quirk, Release
from refimpl.trees.updaters import stages

FAULTY_TREES = 10  # after so many, more findings say nothing new
LISTED_DOUBTS = 10
COLUMN_RULES = {"sample.columns", "split.best", "split.allowed", "leaf.stop"}

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class _Watched(Release):
    """Remembers which of its quirks were asked about."""

    consulted: set[Quirk] = field(default_factory=set, compare=False)

    def __contains__(self, quirk: Quirk) -> bool:
        self.consulted.add(quirk)
        return quirk in self.quirks


def audit_model(
    model: Model,
    data: DMatrix,
    raw_params: RawParams,
    release: Release,
    *,
    custom: CustomGradient | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    users_model: bool = False,
) -> Audit:
    """With `users_model`, nothing is known of the build that trained it, and its defects are named."""
    watched = _Watched(release.version, release.quirks)
    audit = _verify(model, data, raw_params, watched, custom, workers, progress, FAULTY_TREES)
    if users_model:
        _allow_for_other_draws(audit, len(model.trees))
    for quirk in sorted(watched.consulted & release.quirks, key=lambda each: each.id) if users_model else ():
        # A defect affects the model if the model is no longer right once the defect is put right.
        entry = entry_for(quirk)
        if audit.ok and entry and entry.kind == "defect":
            if _verify(model, data, raw_params, release.toggled(quirk), custom, workers, None, 1).findings:
                audit.defects.append(quirk)
    if len(audit.unchecked) > LISTED_DOUBTS:
        audit.unchecked[LISTED_DOUBTS:] = [f"and {len(audit.unchecked) - LISTED_DOUBTS} more"]
    return audit


def _verify(
    model: Model,
    data: DMatrix,
    raw_params: RawParams,
    release: Release,
    custom: CustomGradient | None,
    workers: int,
    progress: Progress | None,
    faulty_trees: int,
) -> Audit:
    params = parse_params(raw_params, data.feature_names)
    if params.booster != "gblinear":
        method, revisers = stages(params)
        if method is None or "refresh" in revisers:
            return Audit(
                unchecked=["refreshed or pruned trees keep the splits of other data, which are not given"]
            )
        if method == "exact" and not revisers:
            params = replace(params, gamma=params.gamma * 0)  # only `prune` applies it
    follower = Follower(model, data, params, release, custom)
    follower.audit.extend(check_shape(model, follower.own, params, data.categorical))
    if follower.audit.findings:
        return follower.audit
    follower.check_intercept()
    follow_in_parallel(follower, workers, faulty_trees, progress or (lambda done, total: None))
    audit = follower.audit
    if follower.own.num_rounds < model.num_rounds:
        audit.unchecked.append(f"the audit stopped after {faulty_trees} trees that differ")
    elif model.linear is not None:
        follower.check_linear_weights(dict(raw_params))
    else:
        follower.check_tree_weights()
    audit.findings.sort(key=lambda each: -1 if each.tree is None else each.tree)
    if audit.findings and not audit.findings[0].cause and audit.findings[0].rule == "intercept.value":
        audit.findings[0].cause = next((each.cause for each in audit.findings if each.cause), None)
    return audit


def _allow_for_other_draws(audit: Audit, trees: int) -> None:
    """A build for macOS or Windows shuffles columns otherwise, and then most trees use columns not drawn here."""
    strays = {each.tree for each in audit.findings if each.rule == "sample.columns"}
    if len(strays) >= min(2, max(trees, 1)) and {each.rule for each in audit.findings} <= COLUMN_RULES:
        audit.findings.clear()
        why = "the seed or a colsample rate is wrong, or the model was trained on macOS or Windows"
        audit.unchecked.insert(
            0, f"the trees do not keep to the columns that this seed draws on Linux: {why}"
        )


__all__ = ["Audit", "audit_model"]

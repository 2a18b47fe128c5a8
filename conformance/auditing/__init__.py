"""Audit: verify a model's own trees, node by node, against the data and parameters.

Gradients come from the model's own earlier trees, so a tie or a fault in one tree does not cascade.
"""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from conformance.auditing.follower import Follower
from conformance.auditing.record import Audit
from conformance.auditing.shape import check_shape
from conformance.auditing.workers import follow_in_parallel
from conformance.ledger import entry_for
from refimpl.arrays import Array
from refimpl.boosting import CustomGradient
from refimpl.data import DMatrix
from refimpl.model import Model
from refimpl.params import RawParams, canonical, parse_params
from refimpl.releases import Quirk, Release, Watched
from refimpl.trees.updaters import stages

FAULTY_TREES = 10  # after so many, more findings say nothing new
LISTED_DOUBTS = 10
MOST_THREADS = 128
COLUMN_RULES = {"sample.columns", "split.best", "split.allowed", "leaf.stop"}

Progress = Callable[[int, int], None]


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
    foreign_cuts: tuple[Array, Array] | None = None,
) -> Audit:
    """With `users_model`, nothing is known of the build that trained it, and its defects are named.

    `foreign_cuts` is `get_quantile_cut()` of the matrix on which a GPU grew the trees by `hist`.
    """
    given, watched = canonical(raw_params), Watched(release.version, release.quirks)
    if foreign_cuts is not None:
        data = copy(data)
        data.cache = {"given cuts": foreign_cuts}
    verify = partial(_verify, model, data, custom, workers)
    audit = verify(given, watched, progress, FAULTY_TREES)
    if audit.findings and Quirk.SURE_ROWS_SKIP_DRAW in watched.consulted & release.quirks:
        # The sample depends on how many threads really ran, which no file records.
        for threads in range(1, MOST_THREADS + 1) if _first_fault(audit)[0] < model.round_starts[1] else ():
            trial = given | {"nthread": threads}
            if _first_fault(verify(trial, release, None, 1)) > _first_fault(audit):
                given, audit = trial, verify(trial, watched, progress, FAULTY_TREES)
            if audit.ok:
                break
    if users_model:
        _allow_for_other_draws(audit, len(model.trees))
    if users_model and audit.ok:
        # A defect affects the model if the model is no longer right once the defect is put right.
        suspects = [
            quirk for quirk in Quirk if quirk in watched.consulted & release.quirks and _is_defect(quirk)
        ]
        audit.defects = [
            quirk for quirk in suspects if verify(given, release.toggled(quirk), None, 1).findings
        ]
    if len(audit.unchecked) > LISTED_DOUBTS:
        audit.unchecked[LISTED_DOUBTS:] = [f"and {len(audit.unchecked) - LISTED_DOUBTS} more"]
    return audit


def _is_defect(quirk: Quirk) -> bool:
    entry = entry_for(quirk)
    return entry is not None and entry.kind == "defect"


def _first_fault(audit: Audit) -> tuple[float, float]:
    places = [(each.tree, each.node or 0) for each in audit.findings if each.tree is not None]
    return min(places, default=(math.inf, 0))


def _verify(
    model: Model,
    data: DMatrix,
    custom: CustomGradient | None,
    workers: int,
    given: dict[str, Any],
    release: Release,
    progress: Progress | None,
    faulty_trees: int,
) -> Audit:
    params = parse_params(given, data.feature_names)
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
        follower.check_linear_weights(one_thread="nthread" in given and params.nthread == 1)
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

"""Which updaters a set of parameters runs, and the combinations that they refuse."""

from collections.abc import Iterator

from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.params import Params
from refimpl.releases import Quirk
from refimpl.trees.gain import Gain

METHODS = {"grow_quantile_histmaker": "hist", "grow_histmaker": "approx", "grow_colmaker": "exact"}
REVISERS = ("prune", "refresh")


def stages(params: Params) -> tuple[str | None, tuple[str, ...]]:
    """The method that grows each tree (None under `process_type=update`), and the updaters that follow it."""
    updaters = params.updater
    if not updaters and params.process_type == "default":
        method = "hist" if params.tree_method == "auto" else params.tree_method
        return method, ("prune",) if method == "exact" else ()
    grows = params.process_type == "default"
    if not updaters or (updaters[0] in METHODS) != grows or not set(updaters[grows:]) <= set(REVISERS):
        first = f"one of {', '.join(METHODS)}, then " if grows else ""
        raise NotModelledError(f"updater: process_type={params.process_type} takes {first}prune or refresh")
    return METHODS[updaters[0]] if grows else None, updaters[grows:]


def check_supported(formula: Gain, data: DMatrix, refits: bool) -> None:
    """Refuse what the release refuses."""
    for reason in _refusals(formula, data, refits):
        raise InputError(f"{reason} (xgboost {formula.release})")


def _refusals(formula: Gain, data: DMatrix, refits: bool) -> Iterator[str]:
    params, release, (method, revisers) = formula.params, formula.release, stages(formula.params)
    by_gradient = params.sampling_method != "uniform"
    if len(params.monotone_constraints) > data.num_col():
        yield "monotone_constraints: there are more than features"
    if "refresh" in revisers and formula.monotone and Quirk.REFRESH_IGNORES_MONOTONE not in release:
        yield "monotone_constraints: refresh cannot keep them"
    if method == "exact":
        if data.categorical.any():
            yield "tree_method: exact takes no categorical features"
        if not params.max_depth:
            yield "max_depth: exact needs a limit"
        if params.colsample_bynode != 1:
            yield "colsample_bynode: exact does not sample by node"
        if by_gradient and params.subsample < 1:
            yield "sampling_method: exact samples uniformly"
    elif method:
        if by_gradient and Quirk.NO_GRADIENT_SAMPLING in release:
            yield "sampling_method: only uniform is possible on the CPU"
        if refits and params.num_parallel_tree > 1 and Quirk.REFIT_REFUSES_FORESTS in release:
            yield "num_parallel_tree: leaves cannot be refitted in a forest"
    if params.multi_strategy == "multi_output_tree":  # these hold even for one output
        if params.tree_method not in ("auto", "hist") or (formula.vector and (method != "hist" or revisers)):
            yield "multi_strategy: vector leaves need hist"
        if params.booster == "dart" and Quirk.VECTOR_NO_DART in release:
            yield "multi_strategy: vector leaves take no dropout"
    if formula.vector:
        interacts = (
            params.interaction_constraints is not None and Quirk.VECTOR_INTERACTS_AT_ROOT not in release
        )
        if (params.monotone_constraints or interacts) and Quirk.VECTOR_NO_CONSTRAINTS in release:
            yield "multi_strategy: vector leaves take no constraints"
        if refits and Quirk.VECTOR_NO_REFIT in release:
            yield "multi_strategy: vector leaves cannot be refitted"
        if data.categorical.any() and Quirk.VECTOR_NO_CATEGORIES in release:
            yield "multi_strategy: vector leaves take no categories"

"""Which updaters a set of parameters runs, and the combinations that they refuse."""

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
    params, release, (method, revisers) = formula.params, formula.release, stages(formula.params)
    exact, categorical, by_gradient = (
        method == "exact",
        data.categorical.any(),
        params.sampling_method != "uniform",
    )
    no_gradient_sampling = params.subsample < 1 if exact else method and Quirk.NO_GRADIENT_SAMPLING in release
    constrained = params.monotone_constraints or params.interaction_constraints is not None
    refusals = {
        "monotone_constraints: there are more than features": len(params.monotone_constraints)
        > data.num_col(),
        "tree_method: exact takes no categorical features": exact and categorical,
        "max_depth: exact needs a limit": exact and not params.max_depth,
        "colsample_bynode: exact does not sample by node": exact and params.colsample_bynode != 1,
        "sampling_method: only uniform is possible here": by_gradient and no_gradient_sampling,
        "num_parallel_tree: leaves cannot be refitted in a forest": (
            refits and not exact and params.num_parallel_tree > 1 and Quirk.REFIT_REFUSES_FORESTS in release
        ),
        "monotone_constraints: refresh cannot keep them": (
            "refresh" in revisers and formula.monotone and Quirk.REFRESH_IGNORES_MONOTONE not in release
        ),
    }
    if formula.vector:
        refusals |= {
            "multi_strategy: vector leaves need hist": method != "hist" or revisers,
            "multi_strategy: vector leaves cannot be refitted": refits and Quirk.VECTOR_NO_REFIT in release,
            "multi_strategy: vector leaves take no constraints": constrained
            and Quirk.VECTOR_NO_CONSTRAINTS in release,
            "multi_strategy: vector leaves take no categories": categorical
            and Quirk.VECTOR_NO_CATEGORIES in release,
            "multi_strategy: vector leaves take no dropout": params.booster == "dart"
            and Quirk.VECTOR_NO_DART in release,
        }
    for message, applies in refusals.items():
        if applies:
            raise InputError(f"{message} (xgboost {release})")

"""Every training parameter: its names, its default and its domain."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from refimpl.errors import InputError, NotModelledError
from refimpl.param_values import Reader, choice, flag, integer, names, nearest, number, several

RawParams = Mapping[str, Any] | Iterable[tuple[str, Any]]

ALIASES = {
    "learning_rate": "eta",
    "min_split_loss": "gamma",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "random_state": "seed",
    "n_jobs": "nthread",
}
# Accepted, and shown by the suite to leave the model alone.
WITHOUT_EFFECT = frozenset(
    {"verbosity", "validate_parameters", "fail_on_invalid_gpu_id", "debug_synchronize"}
    | {"sparse_threshold", "max_cached_hist_node", "max_row_perbatch", "sketch_ratio"}
    | {"use_rmm", "use_cuda_async_pool"}
)
LINEAR_DEFAULTS = {"eta": 0.5, "reg_lambda": 0, "updater": "shotgun"}
POISSON_DEFAULTS = {"max_delta_step": 0.7}


def _parameter(default: Any, read: Reader) -> Any:
    return field(default=None if default is None else read(default), metadata={"read": read})


@dataclass(frozen=True)
class Params:
    """Parameters as xgboost holds them: real numbers are float32. Build one with `parse_params`."""

    booster: str = _parameter("gbtree", choice("gbtree", "dart", "gblinear"))
    objective: str = _parameter("reg:squarederror", str)
    device: str = _parameter("cpu", choice("cpu"))
    seed: int = _parameter(0, integer(-(2**63), 2**63 - 1))
    nthread: int = _parameter(1, integer())  # matters only under Quirk.SURE_ROWS_SKIP_DRAW
    seed_per_iteration: bool = _parameter(False, flag)
    base_score: tuple[np.float32, ...] | None = _parameter(None, several(nearest))
    boost_from_average: bool | None = _parameter(None, flag)  # by default, unless base_score is given
    num_class: int = _parameter(0, integer(0))
    eval_metric: tuple[str, ...] = _parameter((), names)
    disable_default_eval_metric: bool = _parameter(False, flag)
    # Regularisation
    eta: np.float32 = _parameter(0.3, number(0))
    gamma: np.float32 = _parameter(0, number(0))
    reg_lambda: np.float32 = _parameter(1, number(0))
    reg_alpha: np.float32 = _parameter(0, number(0))
    max_delta_step: np.float32 = _parameter(0, number(0))
    min_child_weight: np.float32 = _parameter(1, number(0))
    # Growth
    tree_method: str = _parameter("auto", choice("auto", "hist", "approx", "exact"))
    updater: tuple[str, ...] = _parameter((), names)
    process_type: str = _parameter("default", choice("default", "update"))
    refresh_leaf: bool = _parameter(True, flag)
    grow_policy: str = _parameter("depthwise", choice("depthwise", "lossguide"))
    max_depth: int = _parameter(6, integer(0))
    max_leaves: int = _parameter(0, integer(0))
    max_bin: int = _parameter(256, integer(2))
    max_cat_to_onehot: int = _parameter(4, integer(1))
    max_cat_threshold: int = _parameter(64, integer(1))
    default_direction: str = _parameter("learn", choice("learn", "left", "right"))
    opt_dense_col: np.float32 = _parameter(1, number(0, 1))
    num_parallel_tree: int = _parameter(1, integer(1))
    multi_strategy: str = _parameter(
        "one_output_per_tree", choice("one_output_per_tree", "multi_output_tree")
    )
    monotone_constraints: tuple[int, ...] = _parameter((), several(integer(-1, 1)))
    interaction_constraints: tuple[tuple[int, ...], ...] | None = _parameter(
        None, several(several(integer(0)))
    )
    # Sampling
    subsample: np.float32 = _parameter(1, number(0, 1))
    sampling_method: str = _parameter("uniform", choice("uniform", "gradient_based"))
    colsample_bytree: np.float32 = _parameter(1, number(0, 1))
    colsample_bylevel: np.float32 = _parameter(1, number(0, 1))
    colsample_bynode: np.float32 = _parameter(1, number(0, 1))
    # DART
    rate_drop: np.float32 = _parameter(0, number(0, 1))
    skip_drop: np.float32 = _parameter(0, number(0, 1))
    one_drop: bool = _parameter(False, flag)
    sample_type: str = _parameter("uniform", choice("uniform", "weighted"))
    normalize_type: str = _parameter("tree", choice("tree", "forest"))
    # gblinear
    feature_selector: str = _parameter("cyclic", choice("cyclic", "shuffle", "random", "greedy", "thrifty"))
    top_k: int = _parameter(0, integer(0))
    tolerance: np.float32 = _parameter(0, number(0))
    # Objectives
    scale_pos_weight: np.float32 = _parameter(1, number(0))
    huber_slope: np.float32 = _parameter(1, number())
    tweedie_variance_power: np.float32 = _parameter(1.5, number(1, 2))
    quantile_alpha: tuple[np.float32, ...] = _parameter((), several(number(0, 1, nearest)))
    expectile_alpha: tuple[np.float32, ...] = _parameter((), several(number(0, 1, nearest)))
    aft_loss_distribution: str = _parameter("normal", choice("normal", "logistic", "extreme"))
    aft_loss_distribution_scale: np.float32 = _parameter(1, number())
    lambdarank_pair_method: str = _parameter("topk", choice("topk", "mean"))
    lambdarank_num_pair_per_sample: int | None = _parameter(None, integer(1))
    lambdarank_unbiased: bool = _parameter(False, flag)
    lambdarank_bias_norm: float = _parameter(1, number(0, parse=float))
    lambdarank_normalization: bool = _parameter(True, flag)
    lambdarank_score_normalization: bool = _parameter(True, flag)
    ndcg_exp_gain: bool = _parameter(True, flag)


READERS: dict[str, Reader] = {each.name: each.metadata["read"] for each in fields(Params)}


def canonical(raw: RawParams) -> dict[str, Any]:
    """`raw` under the names of `Params`. None means not given; repeated `eval_metric` entries add up."""
    given: dict[str, Any] = {}
    for name, value in raw.items() if isinstance(raw, Mapping) else raw:
        key = ALIASES.get(name, name)
        if value is None or key in WITHOUT_EFFECT:
            continue
        if key not in READERS:
            similar = difflib.get_close_matches(str(name), [*READERS, *ALIASES], n=1)
            hint = f"; did you mean {similar[0]}?" if similar else ""
            raise NotModelledError(f"{name}: not a parameter that the reference models{hint}")
        if key == "eval_metric":
            value = given.get(key, ()) + _read(key, value)
        elif key in given and _read(key, given[key]) != _read(key, value):
            raise InputError(f"{name}: given twice, as {given[key]!r} and {value!r}")
        given[key] = value
    return given


def parse_params(raw: RawParams, feature_names: Sequence[str] | None = None) -> Params:
    """Check and convert `raw`. Constraints may refer to features by `feature_names`."""
    given = _with_feature_indices(canonical(raw), list(feature_names or ()))
    if given.get("booster") == "gblinear":
        given = LINEAR_DEFAULTS | given
    if given.get("objective") == "count:poisson":
        given = POISSON_DEFAULTS | given
    return Params(**{name: _read(name, value) for name, value in given.items()})


def _read(name: str, value: Any) -> Any:
    try:
        return READERS[name](value)
    except ValueError as error:
        raise InputError(f"{name}: {value!r} is not {error}") from None
    except TypeError:
        raise InputError(f"{name}: {value!r} is of the wrong type") from None


def _with_feature_indices(given: dict[str, Any], feature_names: list[str]) -> dict[str, Any]:
    def index(parameter: str, feature: Any) -> Any:
        if isinstance(feature, str) and feature not in feature_names:
            raise InputError(f"{parameter}: there is no feature called {feature!r}")
        return feature_names.index(feature) if isinstance(feature, str) else feature

    monotone, groups = given.get("monotone_constraints"), given.get("interaction_constraints")
    if isinstance(monotone, Mapping):
        signs = {index("monotone_constraints", feature): sign for feature, sign in monotone.items()}
        given["monotone_constraints"] = [signs.get(feature, 0) for feature in range(len(feature_names))]
    if isinstance(groups, str) and not groups:
        del given["interaction_constraints"]
    elif isinstance(groups, list | tuple) and all(isinstance(group, list | tuple) for group in groups):
        given["interaction_constraints"] = [[index("interaction_constraints", f) for f in g] for g in groups]
    return given

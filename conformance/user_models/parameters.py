"""Training parameters as users hold them: a JSON object, get_params(), save_config() or a live object."""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from conformance.user_models.config import config_params, holds_only_defaults
from conformance.user_models.json_file import parse_json, read_json
from conformance.user_models.models import is_wrapper
from refimpl.errors import InputError
from refimpl.model import Model
from refimpl.objectives import saved_params
from refimpl.params import canonical, parse_params

# Arguments of the scikit-learn wrappers and of train(), which the booster never sees.
ROUNDS = ("n_estimators", "num_boost_round", "num_round")
ABOUT_DATA = ("missing", "feature_weights", "feature_types", "enable_categorical")
OTHERS = ("early_stopping_rounds", "callbacks", "importance_type", "use_label_encoder", "kwargs")
LOST = (
    "a model file omits most training parameters, and save_config() after loading one reports defaults "
    "for them; give the parameters that trained the model"
)
LINEAR_PARAMS = {"eta", "reg_lambda", "reg_alpha", "feature_selector", "top_k"}
LINEAR_LOST = (
    "the gblinear booster that xgboost.train returns reports defaults for eta, lambda, alpha, "
    "feature_selector and top_k; give the parameters that trained the model"
)


@dataclass
class Setup:
    params: dict[str, Any]  # under the reference's names
    rounds: int | None = None
    stops_early: bool = False
    missing: float | None = None
    feature_weights: Any = None
    feature_types: list[str] | None = None
    custom: Callable[..., Any] | None = None  # a wrapper's own objective(labels, margins)
    from_wrapper: bool = False
    from_config: bool = False
    only_defaults: bool = False  # a config with defaults for all that a model file omits
    after_loading: bool = False  # the config of a booster that was loaded from a file, and has lost them

    @property
    def may_lack_linear_params(self) -> bool:
        if not self.from_config or self.params.get("booster") != "gblinear":
            return False
        others = {name: value for name, value in self.params.items() if name not in LINEAR_PARAMS}
        return parse_params(self.params) == parse_params(others)


def read_setup(given: Any) -> Setup:
    if is_wrapper(given):
        return _from_wrapper(given)
    if hasattr(given, "save_config"):
        given = given.save_config()
    if isinstance(given, os.PathLike) or (isinstance(given, str) and not given.lstrip().startswith("{")):
        given = read_json(Path(given), "params")
    if isinstance(given, str):  # save_config() returns text, which json.dump puts in quotes
        given = parse_json(given, "params: the text")
    if isinstance(given, list | tuple) and given and all(map(_is_pair, given)):
        metrics = [value for name, value in given if name == "eval_metric"]
        given = dict(given) | ({"eval_metric": metrics} if len(metrics) > 1 else {})
    if not isinstance(given, Mapping):
        raise InputError('params: expected an object like {"max_depth": 4}, or the output of save_config()')
    return _from_config(given["learner"]) if "learner" in given else _from_mapping(given)


def completed(setup: Setup, model: Model) -> dict[str, Any]:
    """The parameters of `setup`, and for those that it leaves out, what the model file says."""
    saved, params = canonical(saved_params(model.objective)), dict(setup.params)
    if setup.from_wrapper and model.num_class > 2 and not str(params.get("objective")).startswith("multi:"):
        params.pop("objective", None)  # XGBClassifier.fit changes it when it sees several classes
    if params.get("objective", saved["objective"]) != saved["objective"]:
        saved = {}
    saved |= {"num_class": model.num_class, "num_parallel_tree": model.num_parallel_tree}
    if model.linear is not None or model.tree_weights is not None:
        saved["booster"] = "dart" if model.linear is None else "gblinear"
    if any(tree.value.shape[1] > 1 for tree in model.trees[:1]):
        saved["multi_strategy"] = "multi_output_tree"
    if not model.boost_from_average and "boost_from_average" not in params:
        saved["base_score"] = model.base_score.tolist()
    return saved | params


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str)


def _from_wrapper(wrapper: Any) -> Setup:
    rounds = wrapper.get_num_boosting_rounds()
    if not wrapper.__sklearn_is_fitted__():
        return replace(_from_mapping(wrapper.get_params() | wrapper.get_xgb_params()), rounds=rounds)
    trained = read_setup(wrapper.get_booster())  # only the booster knows what fit() made of the parameters
    own = _from_mapping(wrapper.get_params())
    params = trained.params | {name: own.params[name] for name in LINEAR_PARAMS & set(own.params)}
    return replace(own, params=params, rounds=rounds, after_loading=trained.after_loading)


def _from_config(learner: Any) -> Setup:
    setup = Setup(canonical(config_params(learner)), from_config=True)
    setup.only_defaults = holds_only_defaults(learner)
    # Training always sets up a metric, and loading sets up none.
    setup.after_loading = setup.only_defaults and "eval_metric" not in setup.params
    return setup


def _from_mapping(given: Mapping[str, Any]) -> Setup:
    params = {name: value for name, value in given.items() if value is not None}
    own = {name: params.pop(name) for name in (*ROUNDS, *ABOUT_DATA, *OTHERS) if name in params}
    if isinstance(own.get("kwargs"), Mapping):
        params |= own["kwargs"]
    if not isinstance(own.get("feature_types", []), list | tuple):
        raise InputError("feature_types: expected a list")
    custom = params.pop("objective") if callable(params.get("objective")) else None
    metrics = params.pop("eval_metric", [])
    metrics = metrics if isinstance(metrics, list | tuple) else [metrics]
    return Setup(
        canonical(params | {"eval_metric": [name for name in metrics if not callable(name)] or None}),
        rounds=next((_count(name, own[name]) for name in ROUNDS if name in own), None),
        stops_early=bool(own.get("early_stopping_rounds") or own.get("callbacks")),
        missing=_marker(own.get("missing", math.nan)),
        feature_weights=own.get("feature_weights"),
        feature_types=own.get("feature_types"),
        custom=custom,
        from_wrapper="n_estimators" in given or "enable_categorical" in given,
    )


def _count(name: str, value: Any) -> int:
    if not re.fullmatch("[0-9]{1,9}", str(value)):
        raise InputError(f"{name}: {value!r:.60} is not a whole number")
    return int(value)


def _marker(value: Any) -> float | None:
    try:
        return None if math.isnan(float(value)) else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"missing: {value!r:.60} is not a number") from None

"""Training parameters as users hold them: a JSON object, get_params(), save_config() or a live object."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conformance.user_models.json_file import parse_json, read_json
from conformance.user_models.models import is_wrapper
from refimpl.arrays import f32
from refimpl.errors import InputError
from refimpl.model import Model
from refimpl.objectives import saved_params
from refimpl.objectives.base import UNSET
from refimpl.param_values import decimal
from refimpl.params import ALIASES, READERS, canonical, parse_params

# Arguments of the scikit-learn wrappers and of train(), which the booster never sees.
NOT_FOR_BOOSTER = (
    *("n_estimators", "num_boost_round", "num_round", "early_stopping_rounds", "callbacks", "missing"),
    *(
        "feature_weights",
        "feature_types",
        "enable_categorical",
        "importance_type",
        "use_label_encoder",
        "kwargs",
    ),
)
# What save_config() lists beside the parameters: state, and settings that nothing reads.
NOT_PARAMETERS = frozenset(
    {
        "name",
        "specified_updater",
        "updater_seq",
        "rng_state",
        "num_trees",
        "num_feature",
        "num_target",
        "ti+",
        "tj-",
    }
    | {"cache_opt", "sketch_ratio", "extmem_single_page", "max_row_perbatch"}
)
IN_EVERY_FILE = (
    "booster",
    "num_class",
    "num_parallel_tree",
    "multi_strategy",
    "base_score",
    "boost_from_average",
)
LOST = (
    "a model file omits most training parameters, and save_config() after loading one reports defaults for them; "
    "give the parameters that trained the model"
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
    only_defaults: bool = False  # for everything that a model file omits
    after_loading: bool = False  # the config of a booster that was loaded from a file, and has lost them


def read_setup(given: Any) -> Setup:
    if is_wrapper(given):
        own = _from_mapping(given.get_params() | given.get_xgb_params())
        own.rounds = given.get_num_boosting_rounds()
        if given.__sklearn_is_fitted__():  # only the booster knows what fit() made of them
            trained = read_setup(given.get_booster())
            own.params, own.after_loading = trained.params, trained.after_loading
        return own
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
        raise InputError(
            'params: expected an object such as {"max_depth": 4}, or the output of save_config()'
        )
    return _from_config(given["learner"]) if "learner" in given else _from_mapping(given)


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str)


def _from_mapping(given: Mapping[str, Any]) -> Setup:
    params = {name: value for name, value in given.items() if value is not None}
    own = {name: params.pop(name) for name in NOT_FOR_BOOSTER if name in params}
    if isinstance(own.get("kwargs"), Mapping):
        params |= own["kwargs"]
    custom = params.pop("objective") if callable(params.get("objective")) else None
    metrics = params.pop("eval_metric", [])
    metrics = [
        each for each in (metrics if isinstance(metrics, list | tuple) else [metrics]) if not callable(each)
    ]
    rounds = next(
        (own[name] for name in ("n_estimators", "num_boost_round", "num_round") if name in own), None
    )
    if rounds is not None and not (
        str(rounds).isascii() and str(rounds).isdecimal() and len(str(rounds)) < 10
    ):
        raise InputError(f"params: {rounds!r:.60} is not a number of rounds")
    try:
        missing = float(own.get("missing", math.nan))
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"missing: {own['missing']!r:.60} is not a number") from None
    if not isinstance(own.get("feature_types", []), list | tuple):
        raise InputError("feature_types: expected a list")
    return Setup(
        canonical(params | {"eval_metric": metrics or None}),
        rounds=None if rounds is None else int(rounds),
        stops_early=bool(own.get("early_stopping_rounds") or own.get("callbacks")),
        missing=None if math.isnan(missing) else missing,
        feature_weights=own.get("feature_weights"),
        feature_types=own.get("feature_types"),
        custom=custom,
        from_wrapper="n_estimators" in given or "enable_categorical" in given,
    )


def _from_config(learner: Any) -> Setup:
    if not isinstance(learner, Mapping) or not isinstance(learner.get("learner_train_param"), Mapping):
        raise InputError("params: this is a model or a part of one, and not the output of save_config()")
    metrics = learner.get("metrics", [])
    if not isinstance(metrics, list) or not all(
        isinstance(each, Mapping) and "name" in each for each in metrics
    ):
        raise InputError("params: learner.metrics is not a list of named metrics")
    sections = {name: section for name, section in learner.items() if name not in ("metrics", "objective")}
    entries = dict(_entries(sections)) | dict(_entries(learner.get("objective")))
    if entries.get("booster") != "gblinear" and not entries.get("specified_updater"):
        entries.pop("updater", None)  # it follows from tree_method
    if entries.get("boost_from_average") != "0":
        entries.pop("base_score", None)  # the estimate, and not a setting
    params = canonical(
        (name, _exactly(name, value))
        for name, value in entries.items()
        if name not in NOT_PARAMETERS
        and value != str(UNSET)
        and (name not in ALIASES or ALIASES[name] not in entries)
    )
    # Training always sets up a metric. Loading sets up none, and resets all that a file does not hold.
    in_file = {*IN_EVERY_FILE, "objective", *dict(_entries(learner.get("objective")))}
    only_defaults = parse_params(params) == parse_params(
        {name: value for name, value in params.items() if name in in_file}
    )
    params |= canonical({"eval_metric": [each["name"] for each in metrics]})
    return Setup(params, from_config=True, only_defaults=only_defaults, after_loading=only_defaults and not metrics)


def _entries(section: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth > 8:
        raise InputError("params: is nested too deeply to be the output of save_config()")
    for part in section if isinstance(section, list) else [section]:
        for name, value in part.items() if isinstance(part, Mapping) else ():
            if isinstance(value, Mapping | list):
                yield from _entries(value, depth + 1)
            else:
                yield name, value


def _exactly(name: str, text: Any) -> Any:
    """A config prints the float32 in use. xgboost's reader can miss it by a step, unless given every digit."""
    key = ALIASES.get(name, name)
    try:
        parsed = READERS[key](text)
    except (KeyError, TypeError, ValueError):
        return text
    if not isinstance(parsed, np.float32):
        return text
    spellings = str(f32(text)), text, f"{float(f32(text)):.19f}"
    return next((each for each in spellings if decimal(each) == f32(text)), text)


def completed(setup: Setup, model: Model) -> dict[str, Any]:
    """The parameters of `setup`, and for those that it leaves out, what the model file says."""
    saved = canonical(saved_params(model.objective))
    params = dict(setup.params)
    if setup.from_wrapper and model.num_class > 2 and not str(params.get("objective")).startswith("multi:"):
        params.pop("objective", None)  # XGBClassifier.fit changes it when it sees several classes
    if params.get("objective", saved["objective"]) != saved["objective"]:
        saved = {}
    saved |= {"num_class": model.num_class, "num_parallel_tree": model.num_parallel_tree}
    if model.linear is not None or model.tree_weights is not None:
        saved["booster"] = "dart" if model.linear is None else "gblinear"
    if any(tree.value.shape[1] > 1 for tree in model.trees[:1]):
        saved["multi_strategy"] = "multi_output_tree"
    if not model.boost_from_average and params.get("boost_from_average") is None:
        saved["base_score"] = model.base_score.tolist()
    return saved | params

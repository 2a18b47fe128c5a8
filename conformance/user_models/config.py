"""The parameters in the output of save_config(), of any 3.x release."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from refimpl.arrays import f32
from refimpl.errors import InputError
from refimpl.objectives.base import UNSET
from refimpl.param_values import decimal
from refimpl.params import ALIASES, READERS, canonical, parse_params

STATE = {"name", "specified_updater", "rng_state", "num_trees", "num_feature", "num_target", "ti+", "tj-"}
NEVER_READ = {"updater_seq", "cache_opt", "sketch_ratio", "extmem_single_page", "max_row_perbatch"}
IN_EVERY_FILE = {"booster", "objective", "num_class", "num_parallel_tree", "multi_strategy"}
IN_EVERY_FILE |= {"base_score", "boost_from_average"}
DEEPEST = 8


def config_params(learner: Any) -> dict[str, Any]:
    """The settings in a config's `learner`, without what training derived from them."""
    if not isinstance(learner, Mapping) or not isinstance(learner.get("learner_train_param"), Mapping):
        raise InputError("params: this is a model or a part of one, and not the output of save_config()")
    metrics = learner.get("metrics", [])
    if not isinstance(metrics, list) or not all(
        isinstance(one, Mapping) and "name" in one for one in metrics
    ):
        raise InputError("params: learner.metrics is not a list of named metrics")
    sections = {name: section for name, section in learner.items() if name not in ("metrics", "objective")}
    entries = dict(_entries(sections)) | dict(_entries(learner.get("objective")))
    left_out = STATE | NEVER_READ | {alias for alias, name in ALIASES.items() if name in entries}
    if entries.get("booster") != "gblinear" and not entries.get("specified_updater"):
        left_out |= {"updater"}  # it follows from tree_method
    if entries.get("boost_from_average") != "0":
        left_out |= {"base_score"}  # the estimate, and not a setting
    kept = {name: value for name, value in entries.items() if name not in left_out and value != str(UNSET)}
    named = {"eval_metric": [metric["name"] for metric in metrics] or None}
    return {name: _exactly(name, value) for name, value in kept.items()} | named


def holds_only_defaults(learner: Any) -> bool:
    """Whether all that a model file omits is at its default, as it is after loading one."""
    params = canonical(config_params(learner) | {"eval_metric": None, "nthread": None, "n_jobs": None})
    in_file = IN_EVERY_FILE | {name for name, _ in _entries(learner.get("objective"))}
    return parse_params(params) == parse_params({name: params[name] for name in in_file & set(params)})


def _entries(section: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth > DEEPEST:
        raise InputError("params: is nested too deeply to be the output of save_config()")
    for part in section if isinstance(section, list) else [section]:
        for name, value in part.items() if isinstance(part, Mapping) else ():
            if isinstance(value, Mapping | list):
                yield from _entries(value, depth + 1)
            else:
                yield name, value


def _exactly(name: str, text: Any) -> Any:
    """A config prints the float32 in use. xgboost's reader can miss it by a step, unless given every digit."""
    if name == "base_score" and len(values := set(str(text).strip("[]").split(","))) == 1:
        return values.pop()  # a config repeats it for each output, and the first releases take no list
    try:
        is_float32 = isinstance(READERS[ALIASES.get(name, name)](text), np.float32)
    except (KeyError, TypeError, ValueError):
        return text  # it is judged with the other parameters
    spellings = (str(f32(text)), text, f"{float(f32(text)):.19f}") if is_float32 else ()
    return next((each for each in spellings if decimal(each) == f32(text)), text)

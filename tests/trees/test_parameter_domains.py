"""Each parameter takes the values that the installed xgboost takes, and no others."""

import json
from dataclasses import fields

import numpy as np
import pytest
import xgboost

import refimpl
from conformance.suite.test_parameters import PLACES
from refimpl.params import READERS, Params, parse_params

pytestmark = pytest.mark.filterwarnings("ignore")

LINEAR = {"booster": "gblinear", "updater": "coord_descent", "feature_selector": "thrifty"}
# xgboost reads a parameter only where it is used.
USED_WITH = {
    "opt_dense_col": {"tree_method": "exact"},
    "rate_drop": {"booster": "dart"},
    "skip_drop": {"booster": "dart"},
    "top_k": LINEAR,
    "tolerance": LINEAR,
    "huber_slope": {"objective": "reg:pseudohubererror"},
    "tweedie_variance_power": {"objective": "reg:tweedie", "disable_default_eval_metric": True},
    "quantile_alpha": {"objective": "reg:quantileerror"},
    "lambdarank_num_pair_per_sample": {"objective": "rank:pairwise"},
    "lambdarank_bias_norm": {"objective": "rank:pairwise"},
    "num_class": {"objective": "multi:softmax"},
}
NUMBERS = [each.name for each in fields(Params) if each.type in (int, np.float32)]
# xgboost takes a scale of 0 or less, which defines no distribution. The reference refuses it.
NAMES = sorted({*NUMBERS, *USED_WITH} - {"aft_loss_distribution_scale"})
VALUES = (-2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3)
# xgboost fills these in as it trains.
DERIVED = {"base_score", "boost_from_average", "nthread", "updater", "lambdarank_num_pair_per_sample"}
UNSIGNED = ("lambdarank_num_pair_per_sample", "max_cat_to_onehot")  # xgboost reads −1 as 2³² − 1


def accepts(library, params):
    try:
        library.train({"nthread": 1} | params, library.DMatrix(np.eye(3), label=[0, 1, 1]), 1)
    except (xgboost.core.XGBoostError, refimpl.InputError):
        return False
    return True


@pytest.mark.parametrize("name", NAMES)
def test_the_domain_is_xgboosts(name):
    values = [value for value in VALUES if value >= 0 or name not in UNSIGNED]
    ours, theirs = (
        [value for value in values if accepts(library, USED_WITH.get(name, {}) | {name: value})]
        for library in (refimpl, xgboost)
    )
    assert ours == theirs != []


@pytest.mark.parametrize("name", [*PLACES["no_effect"], "use_cuda_async_pool"])
def test_an_idle_setting_is_accepted(name):
    assert parse_params({name: 1}) == Params()


def settings_in(config):
    for name, value in config.items():
        if isinstance(value, dict):
            yield from settings_in(value)
        elif isinstance(value, list):
            yield from (pair for each in value for pair in settings_in(each))
        else:
            yield name, value


@pytest.mark.parametrize("params", [{}, *USED_WITH.values(), {"objective": "rank:ndcg"}])
def test_the_defaults_are_xgboosts(params):
    params = {"quantile_alpha": 0.5, "num_class": 2 * ("multi" in params.get("objective", ""))} | params
    config = xgboost.train(params, xgboost.DMatrix(np.eye(3), label=[0, 1, 1]), 1).save_config()
    held = {
        name: value
        for name, value in settings_in(json.loads(config)["learner"])
        if name in READERS.keys() - DERIVED
    }
    assert len(held) > 10
    assert parse_params(held | params) == parse_params(params)

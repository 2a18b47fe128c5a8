import json

import numpy as np
import pytest
import xgboost

from conformance.user_models.parameters import read_setup
from refimpl.errors import InputError
from refimpl.params import parse_params

X = np.random.default_rng(0).random((30, 3))
SET_UPS = [
    {"max_depth": 2},
    {"eta": 1.351, "lambda": 1e-7, "gamma": 123.456, "seed": 7, "base_score": 0.3},
    {"tree_method": "exact", "monotone_constraints": "(1,0,-1)", "interaction_constraints": "[[0,1]]"},
    {"objective": "count:poisson", "updater": "grow_colmaker,prune"},
    {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]},
    {"booster": "gblinear", "updater": "coord_descent", "feature_selector": "greedy", "alpha": 0.1},
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("params", SET_UPS)
def test_a_config_gives_back_the_parameters_of_training(params, tmp_path):
    params = params | {"nthread": 1, "eval_metric": "rmse" if "quantile_alpha" not in params else "quantile"}
    booster = xgboost.Booster(params, [data := xgboost.DMatrix(X, X[:, 0])])
    booster.update(data, 0)
    (tmp_path / "config.json").write_text(booster.save_config())
    (tmp_path / "quoted.json").write_text(json.dumps(booster.save_config()), "utf-16")
    for given in (booster, booster.save_config(), tmp_path / "config.json", tmp_path / "quoted.json"):
        found, wanted = vars(parse_params(read_setup(given).params)), vars(parse_params(params))
        assert found == wanted | {"boost_from_average": "base_score" not in params}


def test_a_config_after_loading_is_known_for_what_it_is():
    booster = xgboost.train({}, xgboost.DMatrix(X, X[:, 0]), 1)
    assert not read_setup(booster).after_loading
    assert read_setup(xgboost.Booster(model_file=booster.save_raw())).after_loading


def test_get_params_is_understood():
    wrapper = xgboost.XGBRegressor(n_estimators=7, learning_rate=0.1, random_state=3, missing=-1, n_jobs=1)
    setup = read_setup(json.dumps(wrapper.get_params()))
    assert setup.params == {"objective": "reg:squarederror", "eta": 0.1, "seed": 3, "nthread": 1}
    assert (setup.rounds, setup.missing) == (7, -1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{'eta': 0.1}", "double quotes"),
        ('{"eta": 0.1, "eta": 0.2}', "'eta' twice"),
        ('{"eta": 0.1, "learning_rate": 0.2}', "twice"),
        ('{"max_dept": 3}', "did you mean max_depth"),
        ('{"n_estimators": -1}', "n_estimators"),
        ('{"missing": []}', "missing"),
        ("[1, 2]", "expected an object"),
        ('{"learner": {"objective": {}}}', "not the output of save_config"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
        pytest.param(" " * (2**24 + 1), "limit", id="large"),
    ],
)
def test_bad_parameters_get_one_clear_error(text, message, tmp_path):
    (tmp_path / "params.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_setup(tmp_path / "params.json")

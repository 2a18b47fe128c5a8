"""Parameters and releases: what is read, and what is refused."""

import json

import numpy as np
import pytest

import refimpl
from refimpl.errors import InputError
from refimpl.params import parse_params
from refimpl.releases import Quirk, release_of


@pytest.mark.parametrize("value", [1.351, 4.503, 9.572, 0.3, 3e-7, 1.234e-9, 12, 2.5e17, "7.", ".5"])
def test_a_number_is_read_as_xgboost_reads_it(value):
    xgboost = pytest.importorskip("xgboost")
    booster = xgboost.train({"lambda": value}, xgboost.DMatrix(np.eye(2), label=[0, 1]), 1)
    held = json.loads(booster.save_config())["learner"]["gradient_booster"]["tree_train_param"]["lambda"]
    assert parse_params({"lambda": value}).reg_lambda == np.float32(held)


def test_every_spelling_gives_the_same_parameters():
    plain = {
        "eta": 0.5,
        "monotone_constraints": [0, -1],
        "interaction_constraints": [[0, 1]],
        "one_drop": True,
    }
    text = {
        "learning_rate": "5e-1",
        "monotone_constraints": "(0,-1,)",
        "interaction_constraints": "[[0, 1]]",
        "one_drop": "1",
    }
    named = plain | {
        "monotone_constraints": {"b": -1},
        "interaction_constraints": [["a", "b"]],
        "gamma": None,
    }
    assert parse_params(plain) == parse_params(text) == parse_params(named, ["a", "b"]) != parse_params({})


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"max_dept": 3}, "max_dept: .* did you mean max_depth"),
        ({"eta": -1}, "eta: -1 is not at least 0"),
        ({"eta": float("nan")}, "eta: nan is not a finite number"),
        ({"lambda": 1e39}, "lambda: .* range of float32"),
        ({"subsample": 1.5}, "subsample: 1.5 is not between 0 and 1"),
        ({"max_depth": 2.5}, "max_depth: 2.5 is not a whole number"),
        ({"tree_method": "fast"}, "tree_method: 'fast' is not one of"),
        ({"device": "cuda"}, "device: 'cuda' is not one of cpu"),
        ({"eta": 0.1, "learning_rate": 0.2}, "learning_rate: given twice"),
        ({"monotone_constraints": "(1,"}, "monotone_constraints: .* not a list"),
        ({"monotone_constraints": {"c": 1}}, "monotone_constraints: there is no feature called 'c'"),
        ({"interaction_constraints": [["c"]]}, "interaction_constraints: there is no feature called"),
        ({"interaction_constraints": [3, None]}, "interaction_constraints: "),
        ({"monotone_constraints": (1, 1, 1)}, "monotone_constraints: there are more than features"),
        ({"tree_method": "exact", "max_depth": 0}, "max_depth: exact needs a limit"),
        ({"tree_method": "exact", "colsample_bynode": 0.5}, "colsample_bynode"),
        ({"updater": "prune"}, "updater: process_type=default takes one of grow_"),
        ({"process_type": "update"}, "updater: process_type=update takes prune or refresh"),
        ({"process_type": "update", "updater": "refresh"}, "process_type: .* more rounds"),
        ({"objective": "count:poisson", "base_score": -1}, "^base_score: must not be negative"),
        ({"objective": "reg:logistic", "base_score": 2}, "^base_score: must "),
        ({"base_score": [1, 2]}, "base_score: expected 1"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(params, message):
    with pytest.raises(InputError, match=message):
        refimpl.train(params, refimpl.DMatrix(np.eye(2), label=[0, 1], feature_names=["a", "b"]), 1)


def test_a_release_outside_the_table_gets_the_row_before_it():
    newer = release_of("3.9.0.dev0")
    assert (str(newer), newer.known, newer.quirks) == ("3.9.0", False, release_of().quirks)
    assert Quirk.FLOAT32_GAIN in release_of("3.3.7")
    assert Quirk.FLOAT32_GAIN not in release_of("3.3.0").toggled(Quirk.FLOAT32_GAIN)
    for name in "2.1.4", "latest":
        with pytest.raises(InputError, match="release"):
            release_of(name)

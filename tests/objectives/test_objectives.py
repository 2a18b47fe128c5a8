"""What holds of every objective: weights, intercepts, the saved form, and errors."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from refimpl import elementary
from refimpl.errors import InputError
from refimpl.objectives import OBJECTIVES, base, make_objective, saved_params
from refimpl.params import parse_params
from refimpl.releases import Quirk

SETTINGS = {"num_class": 2, "quantile_alpha": [0.2, 0.7], "expectile_alpha": [0.2, 0.7]}
ROW_WISE = [name for name in OBJECTIVES if not name.startswith("rank:")]
ROWS = 9


def of_name(problem, name, repeats=1, rows=ROWS, **info):
    y = (
        np.repeat(np.arange(rows) % 3 == 0, repeats)
        + (name in ("reg:gamma", "survival:aft", "survival:cox")) * 1.0
    )
    bounds = {"label_lower_bound": y, "label_upper_bound": y * 2} if name == "survival:aft" else {}
    return problem({"objective": name} | SETTINGS, y, **bounds, **info)


def margins(given, rng):
    return rng.normal(size=(given.data.num_row(), given.objective.num_outputs(given.data)))


def test_there_are_twenty():
    assert len(OBJECTIVES) == 20


@pytest.mark.parametrize("name", ROW_WISE)
def test_a_weight_scales_g_and_h(problem, rng, name):
    plain, heavy = of_name(problem, name), of_name(problem, name, weight=np.full(ROWS, 4))
    m = margins(plain, rng)
    assert_allclose(heavy.gradient(m), 4 * plain.gradient(m), rtol=0, atol=1e-37)


@pytest.mark.parametrize("name", sorted(set(ROW_WISE) - {"survival:cox", "reg:quantileerror"}))
def test_a_whole_weight_counts_as_copies_in_the_intercept(problem, name):
    copies = np.arange(ROWS) % 4
    assert_allclose(
        of_name(problem, name, weight=copies).start(), of_name(problem, name, copies).start(), 1e-5
    )


BEST_CONSTANT = ["reg:squarederror", "reg:gamma", "reg:tweedie", "count:poisson", "multi:softprob"]


@pytest.mark.parametrize("name", [*BEST_CONSTANT, "binary:logistic", "binary:logitraw"])
def test_the_intercept_is_the_best_constant(problem, name):
    given = of_name(problem, name)
    assert_allclose(given.gradient(np.tile(given.start(), (ROWS, 1)))[0].sum(axis=0), 0, atol=1e-5)


@pytest.mark.parametrize("scale", [0, 0.5, 2])
def test_scale_pos_weight_applies_to_labels_of_exactly_one(problem, scale):
    given = problem({"scale_pos_weight": scale}, [1, 0.999, 2], weight=[2, 2, 2])
    assert_array_equal(given.gradient([0, 0, 0])[1, :, 0], [2 * scale, 2, 2])


@pytest.mark.parametrize("name", OBJECTIVES)
def test_chunks_leave_no_seam(problem, rng, monkeypatch, name):
    given = of_name(problem, name, rows=600)
    m = margins(given, rng)
    whole = given.gradient(m)
    monkeypatch.setattr(base, "CHUNK", 1)
    assert_array_equal(given.gradient(m), whole)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_saved_form_gives_the_objective_back(problem, name):
    given = of_name(problem, name)
    saved = given.objective.saved()
    again = make_objective(parse_params(saved_params(saved)), given.release)
    assert again.saved() == saved
    assert all(getattr(again.params, key) == getattr(given.params, key) for key in again.section[1:])


@pytest.mark.parametrize("alpha", [0, 0.1, 0.5, 0.75, 1])
def test_refit_takes_each_leafs_quantile(problem, rng, alpha):
    params = {"objective": "reg:quantileerror", "quantile_alpha": alpha}
    refit = problem(params, [0], [Quirk.LEAF_REFIT]).objective.refit
    residual, leaf = np.float32(rng.normal(size=41)), np.append(rng.choice([3, 8, 9], 40), 5)
    weight = np.float32(rng.integers(1, 4, 41))
    leaves, plain = refit(residual, None, leaf, 0)
    assert_array_equal(leaves, [3, 5, 8, 9])
    assert_allclose(plain, [np.quantile(residual[leaf == k], alpha, method="weibull") for k in leaves], 1e-5)
    copies = [np.repeat(residual[leaf == k], weight[leaf == k].astype(int)) for k in leaves]
    expected = [np.quantile(each, alpha, method="inverted_cdf") for each in copies]
    assert_array_equal(refit(residual, weight, leaf, 0)[1], expected)


@pytest.mark.parametrize(
    ("params", "info", "message"),
    [
        ({"objective": "reg:square"}, {}, "objective: 'reg:square' is not one of"),
        ({"objective": "binary:logistic"}, {"label": [0, 2]}, "label: must be between 0 and 1.* 2 in row 1"),
        ({"objective": "reg:gamma"}, {}, "label: must be positive.* row 0"),
        ({"objective": "count:poisson"}, {"label": [0, -1]}, "label: must not be negative"),
        ({"objective": "reg:squaredlogerror"}, {"label": [0, -1]}, "label: must be above -1"),
        ({"objective": "multi:softmax"}, {}, "num_class: "),
        ({"objective": "multi:softmax", "num_class": 2}, {"label": [0, 2]}, "label: must be a class"),
        ({"objective": "multi:softmax", "num_class": 2}, {"label": [0, 0.5]}, "label: must be a class"),
        ({"objective": "survival:cox"}, {"label": [[1, 2], [3, 4]]}, "label: .* one column"),
        ({"objective": "survival:aft"}, {}, "label_lower_bound: "),
        (
            {"objective": "survival:aft"},
            {"label_lower_bound": [1, 3], "label_upper_bound": [1, 2]},
            "label_upper_bound: must not be below",
        ),
        ({"objective": "reg:quantileerror"}, {}, "quantile_alpha: "),
        (
            {"objective": "reg:expectileerror", "expectile_alpha": [0.9, 0.1]},
            {},
            "expectile_alpha: .*ascending",
        ),
        ({"objective": "reg:pseudohubererror", "huber_slope": 0}, {}, "huber_slope: "),
        ({"objective": "rank:map"}, {"label": [0, 2]}, "label: must be 0 or 1"),
        ({"objective": "rank:ndcg"}, {"label": [0, 32]}, "label: must be a whole number"),
        ({"objective": "rank:ndcg"}, {"weight": [1, 2]}, "weight: ranking needs one per query"),
        ({}, {"weight": [0, 0]}, "weight: "),
        ({"objective": "multi:softmax", "num_class": 2}, {"weight": [0, 0]}, "weight: "),
        (
            {"objective": "survival:aft", "aft_loss_distribution_scale": 0},
            {},
            "aft_loss_distribution_scale: ",
        ),
    ],
)
def test_bad_input_is_named(problem, params, info, message):
    with pytest.raises(InputError, match=f"^{message}"):
        problem(params, **{"label": [0, 1]} | info).start()


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "log2", "tanh", "erf"])
@pytest.mark.parametrize(("suffix", "kind"), [("f", ctypes.c_float), ("", ctypes.c_double)])
def test_elementary_functions_are_the_c_librarys(rng, name, suffix, kind):
    one_value = ctypes.CFUNCTYPE(kind, kind)((name + suffix, elementary.C_LIBRARY))
    x = rng.exponential(size=(500, 4)).astype(kind).T[::2]
    assert_array_equal(getattr(elementary, name)(x), np.vectorize(one_value, [x.dtype])(x), strict=True)


def test_a_list_is_saved_in_xgboosts_notation(problem):
    given = problem({"objective": "reg:quantileerror", "quantile_alpha": [0, 0.25, 1]}, [0])
    assert given.objective.saved()["quantile_loss_param"]["quantile_alpha"] == "[0E0,2.5E-1,1E0]"


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_alone_has_a_finite_raw_intercept(problem, label):
    start = problem({"objective": "binary:logitraw"}, [label] * 2).start()
    assert_allclose(start, (2 * label - 1) * np.log(1e6), rtol=1e-2)

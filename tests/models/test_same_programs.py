"""Short programs give the same answer, or a refusal, with the reference in place of the installed xgboost."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

from conformance.subjects.reference import Library

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3)).round(1) + 0.0  # no −0: of two zeros, a sort may put either first
X[RNG.random(X.shape) < 0.15] = np.nan
Y = np.abs(np.nansum(X, axis=1)) + RNG.random(60)
PAIRS, CODES, NAMES = np.stack([Y, np.sin(3 * Y)], axis=1), RNG.integers(0, 7, (60, 3)), ["a", "b", "c"]
CATEGORIES = {"x": CODES, "feature_types": ["c"] * 3, "enable_categorical": True}
VECTOR, EXACT = {"multi_strategy": "multi_output_tree"}, {"tree_method": "exact"}
LINEAR, NOTHING = {"booster": "gblinear"}, {"weight": np.zeros(60)}
REFUSED = "refused"


def fit(xgb, params=None, x=X, rounds=2, options=None, **info):
    data = xgb.DMatrix(x, **{"label": Y} | info)
    return xgb.train({"nthread": 1} | (params or {}), data, rounds, **options or {})


def saved(booster):
    """With each number as the float32 that it stands for."""
    return json.loads(booster.save_raw("json"), parse_float=np.float32, parse_constant=str)


def assert_alike(program):
    def outcome(xgb):
        try:
            return program(xgb)
        except (ValueError, TypeError, IndexError):
            return REFUSED

    theirs = outcome(xgboost)
    np.testing.assert_equal(outcome(Library(xgboost.__version__)), theirs)
    return theirs


TRAINED = [
    *(
        ({"updater": name}, {})
        for name in ("grow_colmaker", "grow_histmaker", "grow_quantile_histmaker,prune")
    ),
    *((EXACT | {"default_direction": side}, {}) for side in ("learn", "left", "right")),
    (EXACT | {"sampling_method": "gradient_based"}, {}),
    ({"tree_method": "auto", "process_type": "default", "grow_policy": "depthwise"}, {}),
    ({"booster": "gbtree", "multi_strategy": "one_output_per_tree", "device": "cpu"}, {}),
    ({"learning_rate": 0.7, "min_split_loss": 0.4, "random_state": 3, "subsample": 0.7}, {}),
    ({"interaction_constraints": ""}, {}),
    ({"objective": "reg:linear"}, {}),
    ({"booster": "dart", "rate_drop": 0.9, "sample_type": "weighted", "normalize_type": "forest"}, {}),
    ({"objective": "binary:logitraw", "scale_pos_weight": 2}, {"label": np.ones(60)}),
    (LINEAR, {"x": np.where(np.arange(60)[:, None] < [60, 3, 9], np.nan_to_num(X), np.nan)}),
    ({}, {"x": pd.Series(X[:, 0], name="alone")}),
    ({}, {"x": np.full((60, 1), 7), "weight": Y}),
    (
        {"monotone_constraints": {"b": -1}, "interaction_constraints": [["a"], ["b", "c"]]},
        {"feature_names": NAMES},
    ),
    ({"subsample": 0.01, "sampling_method": "gradient_based"}, {}),
    ({"base_score": 2, "boost_from_average": 0}, {}),
    ({"objective": "reg:absoluteerror"}, NOTHING),
    ({"objective": "reg:absoluteerror"}, NOTHING | {"label": PAIRS}),
    ({"lambda": 0, "min_child_weight": 0, "max_delta_step": 0.5}, {"weight": np.arange(60) % 2}),
    ({"objective": "count:poisson", "subsample": 0.1}, {"base_margin": 95 * (np.arange(60) == 5)}),
    *(({"base_score": value}, {}) for value in (1e20, -1e-20, 12.5)),
    ({"objective": "count:poisson"}, {"label": 0 * Y}),
    ({"max_cat_to_onehot": 7}, CATEGORIES),
    ({"max_cat_to_onehot": 8}, CATEGORIES),
]
NOT_TRAINED = [
    (EXACT, CATEGORIES),
    (LINEAR, CATEGORIES),
    (EXACT | {"sampling_method": "gradient_based", "subsample": 0.5}, {}),
    (VECTOR | {"tree_method": "approx"}, {"label": PAIRS}),
    (VECTOR | EXACT, {}),
    ({}, CATEGORIES | {"x": CODES - 1}),
    ({}, CATEGORIES | {"x": CODES + 2**24 - 6}),
    ({}, {"label": None}),
    ({}, {"label": Y.reshape(60, 1, 1)}),
    ({}, {"weight": [1, 2]}),
    ({"objective": "multi:softmax", "num_class": 2}, {"label": PAIRS > 0}),
    ({"objective": "multi:softmax"}, {"label": Y > 1}),
    ({"objective": "survival:aft"}, {}),
    ({"eta": [0.1]}, {}),
    ({"eval_metric": "quantile", "objective": "reg:quantileerror"}, {}),
]


@pytest.mark.parametrize(("params", "info"), TRAINED)
def test_models(params, info):
    assert assert_alike(lambda xgb: saved(fit(xgb, params, **info))) != REFUSED


@pytest.mark.parametrize(("params", "info"), NOT_TRAINED)
def test_refusals(params, info):
    assert assert_alike(lambda xgb: saved(fit(xgb, params, **info))) == REFUSED


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 13, "colsample_bynode": 0.7},
        {"max_depth": 0, "max_leaves": 200, "grow_policy": "lossguide", "monotone_constraints": "(1,0,0)"},
        {"max_depth": 9, "tree_method": "approx", "max_bin": 40},
        {"max_depth": 9} | EXACT,
    ],
)
def test_large_trees(params):
    """Rows enough for the passes by column, and levels wider than one batch of nodes."""
    x = np.random.default_rng(1).normal(size=(6000, 3)).astype("f4")
    x[::9, 2] = np.nan
    label = (99 * x[:, 0] + 99 * np.sin(3 * x[:, 1])).round()
    assert assert_alike(lambda xgb: saved(fit(xgb, params, x, 1, label=label))) != REFUSED


def test_children_of_which_the_lighter_holds_most_rows():
    x = np.random.default_rng(2).normal(size=(6000, 2))
    weight = np.where(x[:, 0] > 1.2, 64, 1)
    info = {"label": 9 * (weight > 1) + x[:, 1], "weight": weight}
    assert assert_alike(lambda xgb: saved(fit(xgb, {"max_depth": 3}, x, **info))) != REFUSED


@pytest.mark.parametrize("every", [True, 2, 3, False])
def test_the_printed_log(capsys, every):
    def program(xgb):
        options = {"evals": [(xgb.DMatrix(X, label=Y + shift), f"set{shift}") for shift in (0, 1)]}
        fit(xgb, {"eval_metric": ["mae", "error@0.5", "error@2"]}, X, 5, options | {"verbose_eval": every})
        return capsys.readouterr().out

    printed = assert_alike(program)
    assert printed.startswith("[0]\tset0-mae:") if every else printed == ""


@pytest.mark.parametrize("patience", [1, 2])
def test_cross_validation_stops_early(patience):
    def program(xgb):
        table = xgb.cv({"eta": 1, "nthread": 1}, xgb.DMatrix(X, label=Y), 20, early_stopping_rounds=patience)
        return table.round(6).to_dict("list")

    assert len(assert_alike(program)["test-rmse-mean"]) < 20


def test_the_defaults_of_train_and_cv():
    def program(xgb):
        data = xgb.DMatrix(X, label=Y)
        return saved(xgb.train({"nthread": 1}, data)), xgb.cv({"nthread": 1}, data).round(6).to_dict("list")

    assert assert_alike(program) != REFUSED


def test_the_fields_of_a_matrix():
    def program(xgb):
        data = xgb.DMatrix(X)
        empty = data.get_label(), data.get_weight(), data.get_base_margin()
        data.set_label(PAIRS), data.set_group([20, 40]), data.set_weight([1, 2]), data.set_base_margin(-Y)
        data.set_float_info("label_lower_bound", Y)
        held = data.get_label(), data.get_group(), data.get_weight(), data.get_base_margin()
        kinds = [str(each.dtype) for each in (*empty, held[0], *held[2:])]
        names = data.feature_names, data.feature_types
        return empty, kinds, names, [each.ravel() for each in held], data.get_float_info("label_lower_bound")

    assert assert_alike(program) != REFUSED


def test_what_a_booster_holds():
    def program(xgb):
        booster = fit(xgb)
        booster.feature_names, booster.feature_types = NAMES, ["q", "int", "i"]
        booster.set_attr(kept=1, dropped="x")
        booster.set_attr(dropped=None)
        held = booster.attributes(), booster.attr("dropped"), booster.feature_names, booster.feature_types
        return held, booster.get_dump(), booster.get_fscore(), saved(booster)

    assert assert_alike(program) != REFUSED


@pytest.mark.parametrize(
    "change", [{"seed": 4}, {"base_score": 3}, {"num_parallel_tree": 2}, {"eta": 0.9, "max_bin": 5}]
)
@pytest.mark.parametrize("in_place", [True, False])
def test_going_on_with_other_parameters(change, in_place):
    def program(xgb):
        data, params = xgb.DMatrix(X, label=Y), {"subsample": 0.5, "seed": 1, "nthread": 1}
        if not in_place:
            return saved(fit(xgb, params | change, options={"xgb_model": fit(xgb, params)}))
        booster = xgb.Booster(params, [data])
        booster.update(data, 0)
        booster.set_param(change)
        booster.update(xgb.DMatrix(X, label=Y), 1)
        return saved(booster)

    assert assert_alike(program) != REFUSED


@pytest.mark.parametrize("shape", [(60, 2), (120,)])
def test_custom_gradients_of_two_outputs(shape):
    def objective(margin, data):
        return (margin - PAIRS).reshape(shape), np.ones(shape)

    assert assert_alike(lambda xgb: saved(fit(xgb, options={"obj": objective}, label=PAIRS))) != REFUSED


@pytest.mark.parametrize(
    "program",
    [
        lambda xgb: fit(xgb, LINEAR)[:1],
        lambda xgb: fit(xgb, LINEAR).trees_to_dataframe(),
        lambda xgb: fit(xgb, LINEAR).get_score(importance_type="gain"),
        lambda xgb: fit(xgb)[1:4],
        lambda xgb: fit(xgb).update(xgb.DMatrix(np.tile(X, 2), label=Y), 2),
        lambda xgb: fit(xgb, feature_names=NAMES).predict(xgb.DMatrix(X, feature_names=NAMES[::-1])),
        lambda xgb: fit(xgb).predict(xgb.DMatrix(X), iteration_range=(0, 3)),
        lambda xgb: fit(xgb).inplace_predict(X[:, :2]),
        lambda xgb: xgb.DMatrix(pd.DataFrame(CODES).astype("category"), enable_categorical=False),
        lambda xgb: xgb.DMatrix(X).get_quantile_cut(),
    ],
)
def test_refused_calls(program):
    assert assert_alike(program) == REFUSED


@pytest.mark.parametrize("again", [{}, {"objective": "count:poisson"}, {"max_delta_step": 0.2}])
def test_naming_poisson_again_resets_its_step(again):
    def program(xgb):
        first = fit(xgb, {"objective": "count:poisson", "max_delta_step": 0.1})
        return saved(fit(xgb, again, options={"xgb_model": first}))

    assert assert_alike(program) != REFUSED


def test_a_file_keeps_names_and_types():
    def program(xgb):
        names = {"feature_names": ["X", "x y", "ü"], "feature_types": ["q", "int", "float"]}
        booster = xgb.Booster(model_file=fit(xgb, **names).save_raw())
        return booster.feature_names, booster.feature_types, saved(booster)

    assert assert_alike(program) != REFUSED


@pytest.mark.parametrize("max_bin", [5, 64, 256])
@pytest.mark.parametrize("method", ["hist", "approx"])
def test_cuts_of_long_weighted_columns(method, max_bin):
    """Ranks this large round in float32, and 64 distinct values are just enough for 64 bins."""
    rng = np.random.default_rng(3)
    x = np.column_stack([rng.normal(size=(60_000, 2)), rng.integers(0, [64, 65, 900], (60_000, 3))])
    info = {"label": x[:, 0], "weight": rng.exponential(50, len(x))}

    def program(xgb):
        data = xgb.DMatrix(x, nthread=1, **info)
        xgb.train({"tree_method": method, "max_bin": max_bin, "max_depth": 1, "nthread": 1}, data, 1)
        return [(each, str(each.dtype)) for each in data.get_quantile_cut()]

    assert assert_alike(program) != REFUSED


@pytest.mark.parametrize("method", ["hist", "exact"])
def test_a_gain_of_exactly_one_millionth_is_too_little(method):
    def program(xgb):
        params = {"tree_method": method, "lambda": 0, "min_child_weight": 0}
        # G²/H on each side, and nothing for the parent
        pulls = [np.float32([[g, -g], [2 * g * g / 1e-6] * 2]) for g in 1 + np.arange(40) / 64]
        boosters = [fit(xgb, params, [[0], [1]], 1, {"obj": lambda *_, p=p: p}, label=[0, 0]) for p in pulls]
        return [booster.get_dump(with_stats=True) for booster in boosters]

    assert {"yes=" in dump for (dump,) in assert_alike(program)} == {True, False}


@pytest.mark.parametrize("objective", ["multi:softmax", "multi:softprob"])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("kind", [None, "output_margin", "pred_leaf", "pred_contribs", "pred_interactions"])
def test_types_and_shapes_of_predictions(objective, strict, kind):
    def program(xgb):
        booster = fit(xgb, {"objective": objective, "num_class": 4, "num_parallel_tree": 5}, label=Y > 1)
        answer = booster.predict(xgb.DMatrix(X), strict_shape=strict, **{kind: True} if kind else {})
        return str(answer.dtype), answer.shape

    assert assert_alike(program) != REFUSED


@pytest.mark.parametrize("scale", [1, 1e10, -1e10])
@pytest.mark.parametrize("dump_format", ["text", "json"])
def test_dumps_of_whole_number_features(scale, dump_format):
    def program(xgb):
        return fit(xgb, x=X * scale, feature_types=["int"] * 3).get_dump(dump_format=dump_format)

    assert assert_alike(program) != REFUSED


@pytest.mark.parametrize("kind", ["value", "margin"])
def test_prediction_in_place(kind):
    def program(xgb):
        return fit(xgb, {"objective": "count:poisson"}).inplace_predict(X, predict_type=kind).tolist()

    assert assert_alike(program) != REFUSED


@pytest.mark.parametrize("pairs", ["mean", "topk"])
@pytest.mark.parametrize("objective", ["rank:pairwise", "rank:ndcg", "rank:map"])
def test_the_default_metric_of_a_ranker(objective, pairs):
    def program(xgb):
        queries, params = {"label": Y > 1, "qid": np.arange(60) // 9}, {"lambdarank_pair_method": pairs}
        booster = fit(xgb, params | {"objective": objective}, **queries)
        return booster.eval(xgb.DMatrix(X, **queries)).partition(":")[0]

    assert assert_alike(program) != REFUSED


def test_parameters_as_pairs():
    def program(xgb):
        pairs = [("eta", 0.9), ("eval_metric", "mae"), ("eval_metric", "rmse"), ("nthread", 1)]
        return saved(xgb.train(pairs, xgb.DMatrix(X, label=Y), 2))

    assert assert_alike(program) != REFUSED


def test_a_copy_of_an_untrained_booster():
    def program(xgb):
        data = xgb.DMatrix(X, label=Y)
        return xgb.Booster({"base_score": 2}, [data]).copy().predict(data).tolist()

    assert assert_alike(program) != REFUSED


def test_recoding_leaves_the_matrix_alone():
    def program(xgb):
        frame = pd.DataFrame({"kind": pd.Categorical.from_codes(CODES[:, 0], list("abcdefg"))})
        booster = fit(xgb, x=frame, enable_categorical=True)
        frame["kind"] = frame["kind"].cat.reorder_categories(list("gfedcba"))
        data = xgb.DMatrix(frame, enable_categorical=True)
        return [booster.predict(data).tolist() for _ in range(2)]

    first, second = assert_alike(program)
    assert first == second

"""The vectorized walk against a row-by-row one."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import refimpl
from refimpl import predict
from refimpl.model_file import model_document
from refimpl.releases import release_of


def booster_of(model):
    return refimpl.load_model(model_document(model, release_of()))


def as_sparse(x):
    cells = np.nonzero(~np.isnan(x))
    return scipy.sparse.csr_matrix((x[cells], cells), shape=x.shape)


@pytest.mark.parametrize("container", [np.asarray, as_sparse])
@pytest.mark.parametrize(("rows", "walks"), [(0, 2**15), (1, 2**15), (50, 2**15), (50, 112)])
def test_margins_and_leaves(handmade, kind, container, rows, walks, monkeypatch):
    monkeypatch.setattr(predict, "WALKS", walks)  # small, so that batches and chunks have boundaries
    model, x = handmade.model(kind, rounds=20, splits=12), handmade.rows(rows)
    features = refimpl.DMatrix(container(x)).features
    start = np.random.default_rng(0).normal(size=(rows, model.num_outputs)).astype(np.float32)
    expected = [
        handmade.total(model, first, lambda tree, row=row: tree.value[handmade.leaf(tree, row)])
        for row, first in zip(x, start, strict=True)
    ]
    assert_array_equal(predict.tree_margin(model, features, start), np.reshape(expected, start.shape))
    leaves = [[handmade.leaf(tree, row) for row in x] for tree in model.trees]
    assert_array_equal(predict.leaves(model.trees, features), leaves)


def test_a_slice_is_a_range_of_rounds(handmade, kind):
    booster, data = booster_of(handmade.model(kind, rounds=5)), refimpl.DMatrix(handmade.rows(20))
    assert_array_equal(booster[1:4].predict(data), booster.predict(data, iteration_range=(1, 4)))
    assert booster[::2].get_dump() == [tree for each in (0, 2, 4) for tree in booster[each].get_dump()]
    assert booster.num_boosted_rounds() == len(list(booster)) == 5


@pytest.mark.parametrize(
    ("options", "one", "two"),
    [
        ({}, (7,), (7, 2)),
        ({"strict_shape": True}, (7, 1), (7, 2)),
        ({"pred_leaf": True}, (7, 3), (7, 6)),
        ({"pred_leaf": True, "strict_shape": True}, (7, 3, 1, 1), (7, 3, 2, 1)),
        ({"pred_contribs": True}, (7, 5), (7, 2, 5)),
        ({"pred_interactions": True, "strict_shape": True}, (7, 1, 5, 5), (7, 2, 5, 5)),
    ],
)
def test_shapes(handmade, options, one, two):
    for kind, shape in [("plain", one), ("two outputs", two)]:
        booster = booster_of(handmade.model(kind))
        assert booster.predict(refimpl.DMatrix(handmade.rows(7)), **options).shape == shape
        assert booster.predict(refimpl.DMatrix(handmade.rows(0)), **options).shape == (0, *shape[1:])


def test_in_place_with_a_marker_and_a_margin(handmade):
    booster, x, start = booster_of(handmade.model("dart")), handmade.rows(20), np.arange(20)
    expected = booster.predict(refimpl.DMatrix(x, base_margin=start))
    assert_array_equal(
        booster.inplace_predict(np.nan_to_num(x, nan=-9), missing=-9, base_margin=start), expected
    )


def test_a_sparse_matrix_may_end_early(handmade):
    booster, x = booster_of(handmade.model()), handmade.rows(20)
    x[:, 3] = np.nan
    assert_array_equal(booster.predict(refimpl.DMatrix(as_sparse(x[:, :3]))), booster.inplace_predict(x))


@pytest.mark.parametrize(
    ("field", "call"),
    [
        ("data", lambda booster, x: booster.predict(x)),
        ("data", lambda booster, x: booster.predict(refimpl.DMatrix(x[:, :3]))),
        ("data", lambda booster, x: booster.inplace_predict(np.hstack([x, x]))),
        ("base_margin", lambda booster, x: booster.inplace_predict(x, base_margin=np.ones((5, 2)))),
        ("iteration_range", lambda booster, x: booster.inplace_predict(x, iteration_range=(0, 4))),
        ("predict_type", lambda booster, x: booster.inplace_predict(x, predict_type="leaf")),
        (
            "pred_leaf",
            lambda booster, x: booster.predict(refimpl.DMatrix(x), pred_leaf=True, pred_contribs=True),
        ),
        ("importance_type", lambda booster, x: booster.get_score(importance_type="shap")),
        ("dump_format", lambda booster, x: booster.get_dump(dump_format="dot")),
        ("raw_format", lambda booster, x: booster.save_raw("deprecated")),
        ("booster", lambda booster, x: booster.set_param("booster", "gblinear")),
        ("model", lambda booster, x: refimpl.Booster().inplace_predict(x)),
    ],
)
def test_bad_calls(handmade, field, call):
    with pytest.raises(refimpl.InputError, match=f"^{field}"):
        call(booster_of(handmade.model()), handmade.rows(5))

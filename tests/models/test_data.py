"""What a DMatrix makes of its input."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import refimpl
from conformance.probes.containers import CONTAINERS, contained, sparse
from conformance.probes.frames import PLAIN, frame_of
from refimpl import DMatrix, InputError

X = np.float32([[0, 1, np.nan], [np.nan, np.nan, np.nan], [2, 0, -3], [4, np.nan, 5]])


def cells(data):
    return data.features.at(np.arange(data.num_row())[:, None], np.arange(data.num_col()))


@pytest.mark.parametrize("route", CONTAINERS)
def test_containers(route):
    table, missing = contained(X, route)
    data = DMatrix(table, missing=missing)
    assert_array_equal(cells(data), X)
    assert data.num_nonmissing() == 7


def test_a_float32_table_is_neither_copied_nor_changed():
    assert DMatrix(X).features.values is X
    assert DMatrix(X, missing=0).num_nonmissing() == 5
    assert X[0, 0] == 0


def test_a_sparse_table_is_never_made_dense():
    size = 10**6
    table = scipy.sparse.csr_matrix(([1.0, 2.0], ([0, size - 1], [size - 1, 0])), shape=(size, size))
    assert DMatrix(table).slice([size - 1]).features.column(0)[1].tolist() == [2]


@given(rows=st.lists(st.integers(0, 3), max_size=8), container=st.sampled_from(["array", "csc"]))
def test_slices(rows, container):
    numbers = np.arange(4.0)
    part = DMatrix(contained(X, container)[0], numbers, weight=numbers, base_margin=numbers).slice(rows)
    assert_array_equal(cells(part), X[rows])
    for values in (part.get_label(), part.get_weight(), part.get_base_margin()):
        assert values.tolist() == rows


def test_a_flat_margin_is_read_row_by_row():
    assert DMatrix(X, base_margin=np.arange(8)).base_margin.tolist() == [[0, 1], [2, 3], [4, 5], [6, 7]]


def test_queries():
    assert DMatrix(X, qid=[3, 3, 3, 8]).get_group().tolist() == [3, 1]
    assert DMatrix(X, group=[3, 1]).group_starts.tolist() == [0, 3, 4]


def test_a_refused_change_changes_nothing():
    data = DMatrix(X, [1, 2, 3, 4])
    with pytest.raises(InputError):
        data.set_info(label=[0, 0, 0, 0], weight=[-1] * 4)
    assert data.get_label().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("data", [[np.inf]] * 4),
        ("data", [[1e39]] * 4),
        ("data", [["a"]] * 4),
        ("data", [[1], [1, 2]]),
        ("data", None),
        ("data", "train.csv"),
        ("data", np.zeros((4, 2, 2))),
        ("data", X.astype(complex)),
        ("data", np.ma.masked_invalid(X)),
        ("data", pd.DataFrame({"a": list("abcd")})),
        ("data", scipy.sparse.csr_matrix(([1, 1], [0, 0], [0, 2]), shape=(1, 1))),
        ("data", scipy.sparse.csr_matrix(np.eye(2) * 1j)),
        ("label", np.zeros((4, 1, 1))),
        ("missing", [1, 2]),
        ("label", [1, 2, 3]),
        ("label", [1, 2, 3, np.nan]),
        ("label", list("abcd")),
        ("weight", [1, 1, 1, -1]),
        ("weight", np.ones((4, 2))),
        ("base_margin", [1, 2, 3]),
        ("label_lower_bound", [1, 2, 3, np.nan]),
        ("feature_weights", [1, 1]),
        ("qid", [1, 0, 1, 1]),
        ("qid", [0.5, 1, 1, 1]),
        ("group", [2, 3]),
        ("feature_names", ["a", "a", "b"]),
        ("feature_names", ["a", "b", "c<1"]),
        ("feature_names", 3),
        ("feature_types", ["q", "q", "text"]),
        ("labels", [1, 2, 3, 4]),
    ],
)
def test_bad_input(field, value):
    with pytest.raises(InputError, match=f"^{field}: "):
        DMatrix(**{"data": X} | {field: value})


@pytest.mark.parametrize(("field", "rows", "info"), [("rindex", [4], {}), ("group", [0], {"group": [4]})])
def test_bad_slices(field, rows, info):
    with pytest.raises(InputError, match=f"^{field}: "):
        DMatrix(sparse(X, "csr_matrix"), **info).slice(rows)


def test_frames():
    columns = {
        "n": pd.array([1, None], "Int8"),
        "flag": [True, False],
        7: pd.Categorical([None, "b"], ["a", "b"]),
    }
    data = DMatrix(pd.DataFrame(columns))
    assert_array_equal(cells(data), [[1, 1, np.nan], [np.nan, 0, 1]])
    assert (data.feature_names, data.feature_types) == (["n", "flag", "7"], ["int", "i", "c"])
    assert data.category_names == {2: ["a", "b"]}


def scored(release, levels, asked):
    booster = refimpl.train(PLAIN, DMatrix(frame_of(levels, levels), [10, 20, 30]), 1, release=release)
    return booster.inplace_predict(frame_of(asked, asked)).tolist()


@pytest.mark.parametrize(
    ("release", "levels", "asked", "expected"),
    [
        ("3.4.1", ["ant", "cow", "elk"], ["elk", "ant"], [30, 10]),
        ("3.4.1", [5, -1, 3], [3, 5], [30, 10]),
        ("3.4.1", ["é", "è", "ê"], ["ê", "è"], [30, 20]),
        ("3.3.0", ["é", "è", "ê"], ["é", "è", "ê"], [10, 20, 10]),
        ("3.2.0", ["ant", "cow", "elk"], ["dog"], [30]),
        ("3.0.5", [0.5, 1.5, 2.5], [2.5, 0.5], [10, 20]),
    ],
)
def test_recoding(release, levels, asked, expected):
    assert scored(release, levels, asked) == expected


@pytest.mark.parametrize(
    ("levels", "asked", "complaint"),
    [
        ("ace", "d", "'d', unknown"),
        ("ace", [1], "kind of categories"),
        ([0.5, 1.5, 2.5], [0.5], "whole numbers"),
    ],
)
def test_categories_that_cannot_be_recoded(levels, asked, complaint):
    with pytest.raises(InputError, match=complaint):
        scored("3.4.1", list(levels), list(asked))


def test_training_refuses_other_codes_and_other_names():
    table = frame_of(["a", "b"], ["a", "b"])
    booster = refimpl.train({}, DMatrix(table, [0, 1]), 1)
    with pytest.raises(InputError, match="does not re-code"):
        refimpl.train({}, DMatrix(frame_of(["b", "a"], ["a", "b"]), [0, 1]), 1, xgb_model=booster)
    with pytest.raises(InputError, match=r"^feature_names"):
        booster.inplace_predict(table[["kind", "idle"]])


def test_each_public_name_exists():
    assert [getattr(refimpl, name).__name__ for name in refimpl.__all__] == refimpl.__all__

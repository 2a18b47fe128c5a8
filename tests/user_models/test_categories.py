"""Codes must be those of training. The reference stands in for old releases, whose files it writes alike."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import conformance
import refimpl
from refimpl.errors import InputError

PLAIN = {"eta": 1, "lambda": 0, "base_score": 0, "min_child_weight": 0}


@pytest.fixture
def trained(tmp_path):
    """A model that predicts 10 times the code of each of `names`. Its table lists them in reverse."""

    def train(names, release):
        codes = np.repeat(np.arange(len(names)), np.arange(len(names)) + 1)[::-1]
        frame = pd.DataFrame({"c": pd.Categorical.from_codes(codes, names)})
        refimpl.train(PLAIN, refimpl.DMatrix(frame, 10 * codes), 1, release=release).save_model(
            tmp_path / "m.json"
        )
        frame.assign(y=10 * codes).to_csv(tmp_path / "train.csv", index=False)
        (tmp_path / "new.csv").write_text(f"c,other\n{names[-1]},0\n{names[1]},0\n", "utf-8")
        return tmp_path / "m.json", tmp_path / "train.csv", tmp_path / "new.csv"

    return train


@pytest.mark.parametrize(
    "names", [["S", "NA", "L"], ["東京", "é", "القاهرة"], [30, 10, 20], ["02", "1", "2"]]
)
def test_saved_names_give_the_codes(trained, names):
    model, table, new = trained(names, "3.4.1")
    assert_allclose(conformance.score(model, new), [20, 10])
    assert conformance.audit(model, table, "y", params=PLAIN).ok
    assert_allclose(conformance.score(model, pd.DataFrame({"c": pd.Categorical(names[::-1])})), [20, 10, 0])


def test_an_unseen_category_is_an_error(trained):
    model, _, _ = trained(["ant", "cow", "elk"], "3.2.0")
    with pytest.raises(InputError, match="'dog' in column 'c', row 1"):
        conformance.score(model, pd.DataFrame({"c": ["ant", "dog"]}))


@pytest.mark.parametrize(
    ("names", "release"), [(["a", "b", "c"], "3.0.5"), ([1, 2, 3], "3.0.5"), (["è", "é", "ê"], "3.2.0")]
)
def test_without_names_a_score_needs_them_and_an_audit_tests_the_sorted_ones(trained, names, release):
    model, table, new = trained(names, release)
    with pytest.raises(InputError, match="--categories"):
        conformance.score(model, new)
    assert_allclose(conformance.score(model, new, categories=table), [20, 10])
    answer = conformance.audit(model, table, "y", params=PLAIN)
    assert answer.ok
    assert "sorted names" in answer.subjects[0].notes[0]


def test_a_wrong_guess_is_undecided_and_given_names_decide(trained, tmp_path):
    model, table, _ = trained(["S", "M", "L"], "3.0.5")
    assert conformance.audit(model, table, "y", params=PLAIN).verdict == "undecided"
    (tmp_path / "names.json").write_text('{"c": ["S", "M", "L"]}')
    assert conformance.audit(model, table, "y", params=PLAIN, categories=tmp_path / "names.json").ok


def test_a_guess_does_not_excuse_an_edited_leaf(trained):
    model, table, _ = trained(["a", "b", "c"], "3.0.5")
    document = json.loads(model.read_text())
    document["learner"]["gradient_booster"]["model"]["trees"][0]["split_conditions"][-1] += 1
    model.write_text(json.dumps(document))
    assert conformance.audit(model, table, "y", params=PLAIN).verdict == "differs"


def test_a_frames_own_codes_are_not_trusted_silently(trained):
    model, _, _ = trained(["S", "M", "L"], "3.0.5")
    frame = pd.DataFrame({"c": pd.Categorical(["L"], ["S", "M", "L"])})
    with pytest.warns(UserWarning, match="own codes"):
        assert_allclose(conformance.score(model, frame), [20])

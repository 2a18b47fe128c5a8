import sys
from dataclasses import replace

import numpy as np
import pytest
import xgboost
from scipy import sparse

import conformance
import refimpl
from conformance.user_models.causes import Search
from conformance.user_models.differences import Trained
from refimpl.params import parse_params
from refimpl.releases import Quirk, release_of

STUDENTS = "study,score\n1,35\n2,40\n3,50\n4,45\n5,70\n6,55\n7,80\n8,85\n"
DIFF = "--data students.csv --label score --params params.json --rounds 1"
X = np.random.default_rng(0).normal(size=(120, 3))


@pytest.fixture
def students(cli, tmp_path):
    def diff(releases, params, options=""):
        (tmp_path / "students.csv").write_text(STUDENTS)
        (tmp_path / "params.json").write_text(params)
        return cli(f"diff {releases} {DIFF} {options}")

    return diff


def test_a_changed_gain_is_found_and_explained(students):
    params = '{"tree_method": "exact", "max_depth": 1, "eta": 1, "alpha": 10, "max_delta_step": 5}'
    done = students("3.2.0 3.4.1", params)
    first = done.results["findings"][0]
    assert (done.status, first["rule"], first["tree"], first["node"]) == (1, "split.gain", 0, 0)
    assert (first["expected"], first["observed"]) == (950, 750)
    assert [cause["quirk"] for cause in done.results["causes"]] == ["gain-omits-l1"]


def test_equal_models_and_a_file_that_an_older_release_misreads(students):
    done = students("3.0.5 3.4.1", '{"tree_method": "exact"}')
    assert (done.status, done.results["causes"], done.results["drift"]["rows_changed"]) == (0, [], 0)
    assert [finding["known"] for finding in done.results["findings"]] == ["old-release-drops-intercept"]
    assert "scores 8 of 8 rows differently" in done.out
    assert students("3.0.5 3.4.1", '{"tree_method": "exact"}', "--strict").status == 1


def test_a_set_up_that_only_one_release_takes(students):
    done = students("3.2.0 3.4.1", '{"objective": "reg:expectileerror", "expectile_alpha": 0.3}')
    assert (done.status, done.results["causes"][0]["quirk"]) == (1, "no-expectile")
    assert "3.2.0 refuses" in done.out


def test_a_set_up_that_neither_takes_is_bad_input(students):
    done = students(f"{sys.executable} {sys.executable}", '{"objective": "binary:logistic"}')
    assert (done.status, done.results, done.err.count("\n")) == (2, None, 1)


def test_a_wrapper_supplies_the_set_up():
    wrapper = xgboost.XGBClassifier(n_estimators=3, subsample=0.7, max_depth=2)
    answer = conformance.diff("3.2.0", "3.4.1", sparse.csr_matrix(X), np.arange(120) % 3, params=wrapper)
    assert not answer.ok
    assert Quirk.PRIVATE_COLUMN_ENGINE.id in [cause.quirk for cause in answer.causes]
    assert None not in [cause.quirk for cause in answer.causes]
    assert answer.drift.rows_changed > 0
    assert [len(values) for values in answer.drift.metric_by_round.values()] == [3, 3]


def causes(params, change=lambda model: None):
    """The reference stands in for both releases, and `change` for a behaviour that it does not know."""
    sides = []
    for release in map(release_of, ("3.2.0", "3.4.1")):
        booster = refimpl.train(params, refimpl.DMatrix(X, X[:, 0] ** 2), 4, release=release)
        sides.append(Trained(release, replace(booster.model)))
    change(sides[1].model)
    search = Search(refimpl.DMatrix(X, X[:, 0] ** 2), parse_params(params), 4, lambda done, total: None)
    return [cause.quirk for cause in search.causes(*sides)]


def test_only_the_quirks_that_matter_are_causes():
    params = {"max_depth": 1, "max_bin": 8, "objective": "reg:absoluteerror"}
    assert causes(params) == ["leaf-refit", "cuts-by-pruning"]


def test_what_no_quirk_explains_is_reported_so():
    def change(model):
        model.trees[2].value *= 1.01

    assert causes({"max_depth": 1, "tree_method": "exact"}, change) == [None]
    assert causes({"max_depth": 1, "max_bin": 8}, change) == ["cuts-by-pruning", None]

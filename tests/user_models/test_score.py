import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import conformance
from refimpl.errors import InputError

X = np.random.default_rng(0).normal(size=(60, 3)).round(1)


def test_columns_match_by_name(cli, penguins, tmp_path):
    penguins.table.iloc[:, ::-1].to_csv("new.tsv", sep="\t")
    assert cli("score model.json --data new.tsv --output scores.csv").status == 0
    scores = pd.read_csv("scores.csv", dtype=np.float32)
    assert list(scores) == ["prediction"]
    assert_array_equal(scores.prediction, penguins.scores)
    assert cli("score model.json --data new.tsv").out == (tmp_path / "scores.csv").read_text()
    assert_array_equal(conformance.score("model.json", penguins.table.iloc[:, ::-1]), penguins.scores)


def test_a_model_without_names_takes_the_columns_in_order(cli):
    data = xgboost.DMatrix(X, np.arange(60) % 3)
    booster = xgboost.train({"objective": "multi:softprob", "num_class": 3}, data, 2)
    booster.save_model("model.ubj")
    pd.DataFrame(X, columns=list("abc")).assign(y=0).to_csv("new.csv")
    assert "--ignore" in cli("score model.ubj --data new.csv").err
    assert cli("score model.ubj --data new.csv --ignore y --margin --output m.csv").status == 0
    margins = pd.read_csv("m.csv", dtype=np.float32)
    assert list(margins) == ["margin_0", "margin_1", "margin_2"]
    assert_array_equal(margins, booster.predict(data, output_margin=True))


def test_a_row_of_gaps_gets_its_score(cli, penguins):
    penguins.X.iloc[:2].reset_index(drop=True).reindex([0, 5, 1]).to_csv("new.csv", index=False)
    done = cli("score model.json --data new.csv")
    assert len(done.out.splitlines()) == 4
    assert "without any value (1, from row 1 on)" in done.err


def test_a_wrapper_brings_its_marker_and_its_best_round():
    y = X[:, 0] > 0
    wrapper = xgboost.XGBClassifier(n_estimators=20, early_stopping_rounds=3, missing=0.5, n_jobs=1)
    wrapper.fit(X, y, eval_set=[(X, ~y)], verbose=False)
    assert wrapper.best_iteration + 1 < wrapper.get_booster().num_boosted_rounds()
    assert_allclose(conformance.score(wrapper, X), wrapper.predict_proba(X)[:, 1], rtol=1e-6)


def test_a_sparse_matrix_leaves_its_zeros_missing():
    table = sparse.csr_matrix(np.where(X > 0, X, 0))
    booster = xgboost.train({}, xgboost.DMatrix(table, X[:, 0]), 3)
    assert_array_equal(conformance.score(booster, table), booster.predict(xgboost.DMatrix(table)))
    with pytest.raises(InputError, match="has 2 features"):
        conformance.score(booster, table[:, :2])


def test_a_trace_reaches_the_leaves_and_the_score_of_xgboost(cli, penguins):
    lines = cli("score model.json --data train.csv --trace 7").out.splitlines()
    leaves = penguins.booster.predict(xgboost.DMatrix(penguins.X, enable_categorical=True), pred_leaf=True)
    assert [int(line.split()[1][:-1]) for line in lines if ": leaf " in line] == leaves[7].tolist()
    assert "intercept" in lines[1]
    assert any("sex is missing" in line for line in lines)
    assert lines[-2:] == ["link identity (reg:squarederror)", f"prediction {penguins.scores[7]!s}"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("score model.json --data train.csv --trace 342", "no row 342"),
        ("score model.json --data train.csv --rounds 9", "from 1 to 8"),
        ("score model.json --data train.csv --output train.csv", "is an input"),
        ("score model.json --data train.csv --output link.csv", "is an input"),
        ("score model.json --data train.csv --output .", "not a regular file"),
        ("score model.json --data params.json --output kept.csv", "no column called"),
        ("score cut.json --data train.csv --output kept.csv", "cut short"),
        ("score model.pkl --data train.csv", "pickle"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(cli, penguins, tmp_path, line, message):
    (tmp_path / "link.csv").symlink_to("model.json")
    (tmp_path / "kept.csv").write_text("earlier scores")
    (tmp_path / "cut.json").write_bytes((tmp_path / "model.json").read_bytes()[:999])
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(penguins.booster))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli(line)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_audit_and_score_need_no_xgboost(penguins, tmp_path):
    program = """import sys; sys.modules["xgboost"] = None; from conformance.cli import main
for line in sys.argv[1:]: assert main(line.split()) == 0"""
    audit = "audit model.json --data train.csv --label body_mass_g --params params.json"
    subprocess.run(
        [sys.executable, "-c", program, audit, "score model.json --data train.csv"], cwd=tmp_path, check=True
    )

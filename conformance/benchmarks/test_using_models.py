"""Predicting, explaining and loading, through the Python calls and the commands."""

import json
import subprocess
import sys
import time
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import xgboost

import conformance
import refimpl
from conformance.benchmarks.workloads import workload

COMMAND = [sys.executable, "-m", "conformance.cli"]
PEER_SCRIPT = """
import json, sys, pandas, xgboost
table = pandas.read_csv("table.csv")
data = xgboost.DMatrix(table.drop(columns="y"), label=table["y"], nthread=1)
if sys.argv[1] == "audit":
    xgboost.train(json.load(open("params.json")), data, 100)
else:
    pandas.Series(xgboost.Booster({"nthread": 1}, model_file="model.json").predict(data)).to_csv("peer.csv")
"""


@cache
def boosters(shape):
    theirs = workload(shape, 20_000).train(xgboost, 5 if "classes" in shape or shape == "depth 12" else 100)
    return refimpl.Booster(model_file=theirs.save_raw("json")), theirs


def predictions(race, title, shape, rows, **options):
    work, (ours, theirs) = workload(shape, rows), boosters(shape)
    sides = (
        lambda: ours.predict(work.unlabelled(refimpl), **options),
        lambda: theirs.predict(work.unlabelled(xgboost), **options),
    )
    return race(title, rows, *sides, repeats=2)


@pytest.mark.parametrize("rows", [1000, 200_000])
@pytest.mark.parametrize(
    "shape",
    ["plain", "depth 12", "DART", "gblinear", "30% missing", "1% dense", "1,000 categories", "20 classes"],
)
def test_predict(race, shape, rows):
    np.testing.assert_array_equal(*predictions(race, f"predict, {shape}", shape, rows))


@pytest.mark.parametrize(("kind", "rows"), [("contribs", 100), ("contribs", 10_000), ("interactions", 100)])
def test_shap(race, kind, rows):
    np.testing.assert_allclose(
        *predictions(race, f"SHAP {kind}", "plain", rows, **{f"pred_{kind}": True}), atol=1e-4
    )


@pytest.mark.large
@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_load_a_100_mb_model(race, tmp_path, suffix):
    work, path = workload("depth 12", 50_000), tmp_path / f"model.{suffix}"
    work.params |= {"objective": "reg:squarederror", "num_parallel_tree": 10, "min_child_weight": 0}
    document = json.loads(work.train(xgboost, 1).save_raw("json"))
    model = document["learner"]["gradient_booster"]["model"]
    copies = 100_000_000 // len(json.dumps(model, separators=",:")) + 1
    model["trees"] = [tree | {"id": number} for number, tree in enumerate(model["trees"] * copies)]
    model["tree_info"], model["iteration_indptr"] = [0] * 10 * copies, list(range(0, 10 * copies + 1, 10))
    model["gbtree_model_param"]["num_trees"] = str(10 * copies)
    xgboost.Booster(model_file=bytearray(json.dumps(document).encode())).save_model(path)
    sides = lambda: refimpl.load_model(path), lambda: xgboost.Booster({"nthread": 1}, model_file=path)
    assert race(f"load a 100 MB model, {suffix}", 10 * copies, *sides)[0].num_boosted_rounds() == copies


def saved_table(folder, rows, rounds):
    work = workload("plain", rows)
    table = pd.DataFrame(work.X).add_prefix("x")
    (folder / "params.json").write_text(json.dumps(work.params))
    labels = work.info["label"].astype(int)
    xgboost.train(work.params, xgboost.DMatrix(table, label=labels), rounds).save_model(folder / "model.json")
    duckdb.from_df(table.assign(y=labels)).write_csv(str(folder / "table.csv"))


@pytest.mark.parametrize("rows", [1000, 200_000])
@pytest.mark.parametrize("command", ["audit", "score"])
def test_command(race, tmp_path, command, rows):
    """Beside a script that reads the same file with pandas, and then trains or predicts."""
    saved_table(tmp_path, rows, 100)
    own = ["--label=y", "--params=params.json", "--jobs=1"] if command == "audit" else ["--output=ours.csv"]

    def running(*words):
        return lambda: subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    ours, peer = (
        running(*COMMAND, command, "model.json", "--data=table.csv", *own),
        running(sys.executable, "-c", PEER_SCRIPT, command),
    )
    assert [each.returncode for each in race(f"the {command} command", rows, ours, peer)] == [0, 0]


@pytest.mark.parametrize("rows", [3_400_000])
def test_score_a_1_gb_csv(race, tmp_path, rows):
    saved_table(tmp_path, rows, 1)
    model, table = tmp_path / "model.json", tmp_path / "table.csv"

    def peer():
        return xgboost.Booster({"nthread": 1}, model_file=model).inplace_predict(
            pd.read_csv(table).drop(columns="y")
        )

    np.testing.assert_allclose(
        *race("read and score a 1 GB CSV", rows, lambda: conformance.score(model, table), peer)
    )


def test_help(race):
    def running(*words):
        return lambda: subprocess.run(words, capture_output=True).returncode

    sides = running(*COMMAND, "--help"), running(sys.executable, "-c", "import xgboost")
    assert race("--help", 1, *sides, repeats=3, clock=time.perf_counter, against="importing xgboost") == (
        0,
        0,
    )

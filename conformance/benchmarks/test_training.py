"""Training and auditing, from arrays to result, beside xgboost's training."""

import time
import tracemalloc

import numpy as np
import pytest
import xgboost

import conformance
import refimpl
from conformance.benchmarks.workloads import workload

SIZES = [500, 20_000, 200_000, 1_000_000]
# shape -> rounds: few where a round is slow
SHAPES = {
    "exact": 5,
    "approx": 5,
    "depth 12": 5,
    "lossguide": 20,
    "DART": 20,
    "gblinear": 20,
    "monotone": 20,
    "sampled": 20,
    "1,000 columns": 2,
    "1% dense": 5,
    "50,000 one-hot columns": 20,
    "30% missing": 20,
    "weights and ties": 20,
    "1,000 categories": 10,
    "20 classes": 2,
    "20 classes in vector leaves": 2,
    "ranking": 10,
    "Cox": 20,
    "AFT": 20,
}
CASES = [("plain", rows) for rows in SIZES] + [(shape, rows) for shape in SHAPES for rows in (5000, 200_000)]


def titled(what, shape):
    return what if shape == "plain" else f"{what}, {shape}"


def repeats(rows):
    return 3 if rows <= 20_000 else 1


def auditor(work, booster, workers=1):
    model = refimpl.Booster(model_file=booster.save_raw("json")).save_raw("json")
    info = {name: value for name, value in work.info.items() if name != "enable_categorical"}
    return lambda: conformance.audit(
        model, refimpl.DMatrix(work.X, **info), params=work.params, workers=workers
    )


@pytest.mark.parametrize(("shape", "rows"), CASES)
def test_train(race, shape, rows):
    work, rounds = workload(shape, rows), SHAPES.get(shape, 100)
    sides = lambda: work.train(refimpl, rounds), lambda: work.train(xgboost, rounds)
    ours, theirs = race(titled("train", shape), rows, *sides, repeats(rows))
    np.testing.assert_array_equal(
        ours.predict(work.unlabelled(refimpl, 1000), output_margin=True),
        theirs.predict(work.unlabelled(xgboost, 1000), output_margin=True),
    )


@pytest.mark.parametrize(("shape", "rows"), CASES)
def test_audit(race, shape, rows):
    work, rounds = workload(shape, rows), SHAPES.get(shape, 100)
    audit = auditor(work, work.train(xgboost, rounds))
    assert race(titled("audit", shape), rows, audit, lambda: work.train(xgboost, rounds), repeats(rows))[0].ok


@pytest.mark.parametrize("rows", [200_000, 1_000_000])
def test_audit_on_two_cores(race, rows):
    work = workload("plain", rows)
    booster = work.train(xgboost, 100)
    sides = auditor(work, booster, workers=2), auditor(work, booster)
    assert race(
        "audit on two cores", rows, *sides, clock=time.perf_counter, against="one core, by the clock"
    )[0].ok


@pytest.mark.parametrize("rows", [1_000_000, 3_000_000, 10_000_000])
def test_audit_grows_linearly(race, note, rows):
    """The table counts towards the peak. tracemalloc sees NumPy's arrays, and slows nothing at this size."""
    work = workload("plain", rows)
    audit = auditor(work, work.train(xgboost, 10))
    tracemalloc.start()
    answer, _ = race("audit, 10 rounds", rows, audit, lambda: work.train(xgboost, 10))
    peak = work.X.nbytes + tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note("audit's peak memory", rows, peak / work.X.nbytes, "the float32 table")
    assert answer.ok
    assert peak <= 3 * work.X.nbytes + 300e6


@pytest.mark.parametrize("rows", SIZES[1:])
def test_sketch(race, rows):
    work = workload("plain", rows)

    def ours():
        data = refimpl.DMatrix(work.X, **work.info)
        refimpl.train({"max_depth": 1}, data, 1)
        return data

    sides = race(
        "cuts and bins", rows, ours, lambda: xgboost.QuantileDMatrix(work.X, nthread=1), repeats(rows)
    )
    np.testing.assert_array_equal(*(each.get_quantile_cut()[1] for each in sides))

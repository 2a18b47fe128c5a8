"""One release of xgboost beside another, each in its own environment. Needs `--releases OLD NEW`."""

import pytest

from conformance.benchmarks.workloads import workload
from conformance.probes.timing import training_seconds
from conformance.subjects import open_xgboost


@pytest.mark.parametrize("rows", [20_000, 200_000])
@pytest.mark.parametrize("shape", ["plain", "approx", "exact", "lossguide"])
def test_training(benchmark, note, releases, shape, rows):
    work = workload(shape, rows)
    inputs = {"x": work.X, "info": work.info, "params": work.params, "rounds": 30 if shape == "plain" else 5}
    with open_xgboost(releases[0]) as old, open_xgboost(releases[1]) as new:
        before = old.run(training_seconds, **inputs)
        after = benchmark.pedantic(new.run, (training_seconds,), inputs)
    assert before["rounds"] == after["rounds"] == inputs["rounds"]
    note(f"train in the new release, {shape}", rows, after["seconds"] / before["seconds"], "the old release")

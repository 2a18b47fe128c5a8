"""A benchmark run fails on a ratio that has risen, and only then."""

import pytest

from conformance.benchmarks.baseline import bench_results
from conformance.results import Benchmark

BASELINE = [Benchmark("train", 1000, 2.0), Benchmark("train", 9000, 1.0)]


@pytest.mark.parametrize(
    ("now", "failures", "verdict"),
    [
        (Benchmark("train", 1000, 2.4), 0, "conforms"),
        (Benchmark("train", 9000, 1.3), 0, "differs"),
        (Benchmark("audit", 1000, 1.0), 0, "undecided"),
        (Benchmark("train", 1000, 1.0), 1, "undecided"),
    ],
)
def test_verdict(now, failures, verdict):
    results = bench_results([now], BASELINE, failures)
    assert (results.verdict, len(results.findings)) == (verdict, int(verdict == "differs"))

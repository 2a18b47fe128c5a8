"""The verdict of a benchmark run. Ratios are compared, not seconds, so a baseline travels between machines."""

import platform
from collections.abc import Sequence
from importlib.metadata import version

from conformance.results import Benchmark, Finding, Results, Verdict
from conformance.rules import SPEED

NOISE = 1.25  # between runs on a shared machine, a ratio moves by up to this factor


def bench_results(ratios: Sequence[Benchmark], baseline: Sequence[Benchmark], failures: int = 0) -> Results:
    before = {(each.work, each.rows): each.ratio for each in baseline}
    compared = [(each, before[each.work, each.rows]) for each in ratios if (each.work, each.rows) in before]
    findings = [
        Finding(
            SPEED.id,
            f"{now.work}, {now.rows:,} rows: the ratio rose from {then:.2f} to {now.ratio:.2f}",
            expected=then,
            observed=now.ratio,
            bound=(NOISE - 1) * then,
        )
        for now, then in compared
        if now.ratio > NOISE * then
    ]
    verdict: Verdict = "differs" if findings else "conforms"
    headline = f"{len(findings)} of {len(compared)} ratios rose above their baseline."
    if not baseline:
        headline = f"Measured {len(ratios)} ratios, with no baseline to hold them to."
    elif not compared:
        verdict, headline = "undecided", "The baseline has none of these benchmarks."
    if failures and not findings:
        verdict, headline = "undecided", f"{failures} benchmarks failed."
    run = {"version": version("xgbconform"), "numpy": version("numpy"), "machine": platform.platform()}
    return Results("bench", verdict, headline, run, rules=[SPEED], findings=findings, benchmarks=list(ratios))

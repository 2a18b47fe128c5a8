"""Replays many random configurations on real releases, and counts how each model compares."""

import argparse
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings

from conformance.findings import Discrepancy
from conformance.judge import Judge, NotChecked
from conformance.outputs import replacing
from conformance.progress import progress_bar
from conformance.repeatable import make_repeatable
from conformance.replay import BOTH_REFUSE, IDENTICAL, TIE, WITHIN_BOUNDS, replay
from conformance.results import Json
from conformance.subjects import open_subjects
from conformance.suite.mixed import mixed_cases
from refimpl.errors import InputError

DIFFERS, UNCHECKED = "differ", "not checked"


def configuration(number: int) -> Json:
    """Each from a run of its own, since within a run Hypothesis makes many examples by varying earlier ones."""
    drawn: list[Json] = []
    only_two = settings(max_examples=2, phases=[Phase.generate], database=None, deadline=None)
    collect = given(mixed_cases())(lambda case: drawn.append(case))
    seed(number)(settings(only_two, suppress_health_check=list(HealthCheck))(collect))()
    return drawn[-1]  # the first is always the simplest


def replay_and_count(judge: Judge, number: int, case: Json, out: Path) -> None:
    """A discrepancy stops nothing; its reproducer goes under `out`."""
    try:
        replay(judge, case, may_refuse=True)
    except (NotChecked, InputError) as reason:
        judge.replays[UNCHECKED] += 1
        print(f"{judge.subject.name}, configuration {number}: not checked: {reason}")
    except Discrepancy as discrepancy:
        judge.replays[DIFFERS] += 1
        print(f"{judge.subject.name}, configuration {number}: {discrepancy}\n    {case['params']}")
        if program := discrepancy.finding().reproducer:
            with replacing(out / f"{judge.release}-{number}.py") as path:
                path.write_text(program, "utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", nargs="+", action="extend", default=[], help="versions or interpreters")
    parser.add_argument("--count", type=int, default=200, help="configurations for each release")
    parser.add_argument("--first", type=int, default=0, help="the number of the first configuration")
    parser.add_argument("--out", type=Path, default=Path("reports/sweep"), help="for reproducers")
    options = parser.parse_args()
    make_repeatable()
    judges = [Judge(subject, "whole.mixed") for subject in open_subjects("xgboost", options.release)]
    with progress_bar("Replaying") as progress:
        for done, number in enumerate(range(options.first, options.first + options.count), 1):
            case = configuration(number)
            for judge in judges:
                replay_and_count(judge, number, case, options.out)
            progress(done, options.count)
    for judge in judges:
        kinds = IDENTICAL, WITHIN_BOUNDS, TIE, BOTH_REFUSE, DIFFERS, UNCHECKED
        print(f"{judge.subject.name}: " + ", ".join(f"{judge.replays[kind]} {kind}" for kind in kinds))
    total = sum((judge.replays for judge in judges), Counter[str]())
    return 1 if total[DIFFERS] else 2 if total[UNCHECKED] else 0


if __name__ == "__main__":
    raise SystemExit(main())

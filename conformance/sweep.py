"""Replays many random configurations on real releases, and counts how each model compares."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.configuration import set_hypothesis_home_dir

from conformance.findings import Discrepancy
from conformance.judge import Judge, NotChecked
from conformance.locations import CACHE
from conformance.progress import progress_bar
from conformance.replay import BOTH_REFUSE, IDENTICAL, TIE, WITHIN_BOUNDS, replay
from conformance.results import Json
from conformance.subjects import open_subjects
from conformance.suite.mixed import mixed_cases
from refimpl.errors import InputError

DIFFERS, UNCHECKED = "differ", "not checked"


def sweep(
    judges: list[Judge], count: int, start: int, out: Path, progress: Callable[[int, int], None]
) -> list[Counter[str]]:
    """Every release gets the same inputs. A discrepancy stops nothing; its reproducer goes under `out`."""
    others = [Counter[str]() for _ in judges]
    numbers = iter(range(1, sys.maxsize))

    @seed(start)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(mixed_cases())
    def replay_everywhere(case: Json) -> None:
        number = next(numbers)
        for judge, counts in zip(judges, others, strict=True):
            try:
                replay(judge, case, may_refuse=True)
            except (NotChecked, InputError) as reason:
                counts[UNCHECKED] += 1
                print(f"{judge.subject.name}, configuration {number}: not checked: {reason}")
            except Discrepancy as discrepancy:
                counts[DIFFERS] += 1
                print(f"{judge.subject.name}, configuration {number}: {discrepancy}\n    {case['params']}")
                if program := discrepancy.finding().reproducer:
                    out.mkdir(parents=True, exist_ok=True)
                    (out / f"{judge.release}-{number}.py").write_text(program, "utf-8")
        progress(number, count)

    replay_everywhere()
    return [counts + Counter(judge.replays) for judge, counts in zip(judges, others, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", nargs="+", action="extend", default=[], help="versions or interpreters")
    parser.add_argument("--count", type=int, default=200, help="configurations for each release")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("reports/sweep"), help="for reproducers")
    options = parser.parse_args()
    set_hypothesis_home_dir(CACHE / "hypothesis")
    judges = [Judge(subject, "whole.mixed") for subject in open_subjects("xgboost", options.release)]
    with progress_bar("Replaying") as progress:
        tallies = sweep(judges, options.count, options.seed, options.out, progress)
    for judge, counts in zip(judges, tallies, strict=True):
        kinds = IDENTICAL, WITHIN_BOUNDS, TIE, BOTH_REFUSE, DIFFERS, UNCHECKED
        print(f"{judge.subject.name}: " + ", ".join(f"{counts[kind]} {kind}" for kind in kinds))
    total = sum(tallies, Counter[str]())
    return 1 if total[DIFFERS] else 2 if total[UNCHECKED] else 0


if __name__ == "__main__":
    raise SystemExit(main())

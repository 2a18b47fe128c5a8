"""`xgbconform check`."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from conformance.profiles import PROFILES

EXIT_STATUS = {"conforms": 0, "differs": 1, "undecided": 2}


def add_command(commands: Any) -> None:
    summary = "check that a build of xgboost computes what it should"
    parser = commands.add_parser("check", help=summary, description=summary)
    add = parser.add_argument
    add("--python", action="append", default=[], metavar="EXE", help="check the xgboost in this interpreter")
    add(
        "--release",
        action="extend",
        nargs="+",
        default=[],
        metavar="X.Y.Z",
        help="check this release, in a cached environment; several give one report with a column each",
    )
    subjects = "xgboost (the default), reference, treelite, onnx, MODULE:FACTORY or a command"
    add("--subject", default="xgboost", metavar="NAME", help=subjects)
    add("--device", choices=("cpu", "cuda"), default="cpu", help="cuda audits the trees grown on a GPU")
    add("--profile", choices=PROFILES, default="quick", help="how hard to look (default: quick)")
    add("--seed", type=int, metavar="N", help="generate other inputs; deep picks and prints one by itself")
    add("--out", type=Path, default=Path("reports"), metavar="DIR", help="for the reports (default: reports)")
    add("--accept", type=Path, metavar="FILE", help="your own accepted discrepancies, on top of the ledger")
    add("--strict", action="store_true", help="count a known defect as a discrepancy")
    add(
        "-k",
        default="",
        metavar="EXPRESSION",
        help="only the checks of matching rules or tests, as in pytest",
    )
    add(
        "--jobs",
        type=int,
        default=min(4, os.cpu_count() or 1),
        metavar="N",
        help="processes (default: up to 4)",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from conformance.gate import run_gate
    from conformance.implementations import implementation_on
    from conformance.outputs import check_outputs
    from conformance.progress import progress_bar
    from conformance.report import REPORT_FILES, print_summary, write_reports

    check_outputs([options.out / name for name in REPORT_FILES], [options.accept] if options.accept else [])
    targets = _targets(options)
    with progress_bar("Checking") as progress:
        results = run_gate(
            targets,
            implementation=implementation_on(options.device, options.subject, options.release),
            profile=options.profile,
            seed=options.seed,
            accept=options.accept,
            strict=options.strict,
            select=options.k,
            jobs=options.jobs,
            progress=progress,
        )
    write_reports(results, options.out)
    print_summary(results)
    print(f"Report: {options.out / 'index.html'}")
    return EXIT_STATUS[results.verdict]


def _targets(options: argparse.Namespace) -> list[str]:
    from conformance.subjects.environments import is_version
    from refimpl.errors import InputError
    from refimpl.releases import NEWEST, release_of

    for release in options.release:
        if not is_version(release):
            raise InputError(f"--release: {release!r} is not a version such as {NEWEST}")
        release_of(release)
    targets = [*options.python, *options.release]
    needs_xgboost = options.subject != "reference" and options.device == "cpu"
    if not targets and needs_xgboost and not importlib.util.find_spec("xgboost"):
        print(
            f"No xgboost is installed here, so {NEWEST} is checked in a cached environment.", file=sys.stderr
        )
        return [NEWEST]
    return targets

"""`xgbconform audit`, `score` and `diff`. Each imports what it needs only when it runs."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def add_commands(commands: Any) -> None:
    add = _command(commands, "audit", "verify that a model is what its data and parameters give", run_audit)
    add("model", type=Path, metavar="MODEL", help="saved by xgboost 3.x, as JSON or UBJSON")
    _add_table_options(add)
    _add_training_options(add, params_required=False)
    add("--jobs", type=int, metavar="N", help="processor cores to use (default: all)")

    add = _command(commands, "score", "predict with a model, without xgboost", run_score)
    add("model", type=Path, metavar="MODEL", help="saved by xgboost 3.x, as JSON or UBJSON")
    _add_table_options(add)
    add("--margin", action="store_true", help="give margins, before the link")
    add("--trace", type=int, metavar="ROW", help="show how this row gets its score; the first row is 0")
    add("--rounds", type=int, metavar="N", help="use only the first N rounds")
    add("--output", type=Path, metavar="FILE.csv", help="for the scores (default: standard output)")

    add = _command(commands, "diff", "show what another release of xgboost does to a model", run_diff)
    add("old", metavar="OLD", help="a version such as 3.2.0, or a Python interpreter that has xgboost")
    add("new", metavar="NEW", help="likewise")
    _add_table_options(add)
    _add_training_options(add, params_required=True)
    add("--rounds", type=int, metavar="N", help="rounds to train (default: n_estimators in --params)")
    add("--categorical", action="append", default=[], metavar="COL", help="a column of numbered categories")


def _command(commands: Any, name: str, summary: str, run: Callable[..., int]) -> Callable[..., Any]:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser.add_argument


def _add_table_options(add: Callable[..., Any]) -> None:
    add("--data", type=Path, required=True, metavar="FILE", help="a table: CSV, TSV or Parquet")
    add("--base-margin", action="append", metavar="COL", help="starting margins; repeat it for each output")
    add("--ignore", action="append", default=[], metavar="COL", help="a column that is not a feature")
    add("--missing", type=float, metavar="NUMBER", help="a number that stands for a missing feature value")
    add("--encoding", metavar="NAME", help="of a text table that is not Unicode, such as cp1252")
    add(
        "--categories",
        type=Path,
        metavar="FILE",
        help="for a model without category names: JSON with each column's names in the order of their codes, "
        "or the training table if the codes followed the sorted names",
    )


def _add_training_options(add: Callable[..., Any], params_required: bool) -> None:
    several = "repeat it for several targets, or for the lower and the upper bound of survival:aft"
    add("--label", action="append", required=True, metavar="COL", help=f"the label column; {several}")
    params = "the training parameters: a JSON object, or the output of save_config()"
    add("--params", type=Path, required=params_required, metavar="FILE", help=params)
    add("--weight", metavar="COL", help="the weight of each row")
    add("--group", metavar="COL", help="the query of each row, for ranking")
    add("--strict", action="store_true", help="count a known defect as a discrepancy")
    add("--out", type=Path, default=Path("reports"), metavar="DIR", help="for the reports (default: reports)")


def run_audit(options: argparse.Namespace) -> int:
    from conformance.user_models.audits import audit

    arguments = options.model, options.data, options.label
    return _report(options, "Auditing", audit, *arguments, workers=options.jobs)


def run_diff(options: argparse.Namespace) -> int:
    from conformance.user_models.upgrades import diff

    arguments = options.old, options.new, options.data, options.label
    return _report(
        options, "Training", diff, *arguments, rounds=options.rounds, categorical=options.categorical
    )


def run_score(options: argparse.Namespace) -> int:
    from conformance.outputs import check_outputs, replacing
    from conformance.progress import progress_bar
    from conformance.report.wording import printable
    from conformance.user_models.scores import Scoring, write_scores
    from conformance.user_models.traces import trace

    check_outputs([options.output] if options.output else [], _input_files(options))
    with progress_bar("Scoring") as progress:
        scoring = Scoring(options.model, options.data, options.rounds, **_table_options(options))
        lines = [] if options.trace is None else trace(scoring, options.trace)
        scores = scoring.scores(options.margin, progress) if options.output or not lines else None
    for note in scoring.notes:
        print(f"Note: {printable(note)}", file=sys.stderr)
    if scores is not None and options.output:
        with replacing(options.output) as scratch, scratch.open("w", newline="") as file:
            write_scores(scores, options.margin, file)
    elif scores is not None:
        write_scores(scores, options.margin, sys.stdout)
    for line in lines:
        print(printable(line))
    return 0


def _report(
    options: argparse.Namespace, doing: str, ask: Callable[..., Any], *given: Any, **more: Any
) -> int:
    from conformance.cli.check import EXIT_STATUS
    from conformance.outputs import check_outputs
    from conformance.progress import progress_bar
    from conformance.report import REPORT_FILES, print_summary

    check_outputs([options.out / name for name in REPORT_FILES], _input_files(options))
    training = {name: getattr(options, name) for name in ("params", "weight", "group", "strict")}
    with progress_bar(doing) as progress:
        answer = ask(*given, **more, **training, **_table_options(options), progress=progress)
    answer.write(options.out)
    print_summary(answer)
    print(f"Report: {options.out / 'index.html'}")
    return EXIT_STATUS[answer.verdict]


def _table_options(options: argparse.Namespace) -> dict[str, Any]:
    return {
        name: getattr(options, name)
        for name in ("base_margin", "ignore", "missing", "encoding", "categories")
    }


def _input_files(options: argparse.Namespace) -> list[Path]:
    return [
        path for name in ("model", "data", "params", "categories") if (path := getattr(options, name, None))
    ]

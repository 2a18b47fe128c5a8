"""The gate, run as users run it, on the installed xgboost with faults planted in it."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from types import SimpleNamespace

import pytest
import xgboost

from conformance.ledger import ledger
from conformance.report import REPORT_FILES

COMMAND = [sys.executable, "-m", "conformance.cli"]
PLANT = """
import os, sys, time, xgboost
train = xgboost.train
def faulty(params, *args, **kwargs):
    {fault}
    return train(params, *args, **kwargs)
xgboost.train = faulty
"""
ETA_OFF = "params['eta'] = params.get('eta', 0.3) * 1.01"


@pytest.fixture
def planted(tmp_path):
    """An interpreter whose `xgboost.train` runs the statement `fault` first."""

    def interpreter(fault):
        (tmp_path / "sitecustomize.py").write_text(PLANT.format(fault=fault))
        script = tmp_path / "python"
        script.write_text(f'#!/bin/sh\nPYTHONPATH="{tmp_path}" exec "{sys.executable}" "$@"\n')
        script.chmod(0o755)
        return str(script)

    return interpreter


@pytest.fixture
def check(tmp_path):
    def run(*arguments):
        out = tmp_path / "out"
        command = [*COMMAND, "check", "--jobs=1", f"--out={out}", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        print(done.stdout, done.stderr)
        results = json.loads((out / "results.json").read_text()) if out.exists() else {}
        return SimpleNamespace(status=done.returncode, error=done.stderr, **results)

    return run


def outcomes(run):
    return {each["rule"]: each["outcome"] for each in run.checks}


def status_of(program, python):
    return subprocess.run([python, "-c", program], capture_output=True).returncode


def test_the_installed_xgboost_conforms_and_only_reports_are_written(check, tmp_path):
    run = check("-k", "test_stumps or approx-counts-weights-twice", "--jobs=2")
    assert (run.status, run.verdict) == (0, "conforms")
    assert outcomes(run) == {
        "cuts.approx": "known discrepancy",
        "node.weight": "agrees",
        "leaf.value": "agrees",
    }
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")} == {
        "out",
        *(f"out/{name}" for name in REPORT_FILES),
    }


def test_a_planted_fault_is_found_shrunk_and_reproduced(check, planted):
    python = planted(ETA_OFF)
    run = check("--python", python, "-k", "test_stumps", "--profile=ci")
    (finding,) = run.findings
    assert (run.status, run.verdict, finding["rule"], finding["known"]) == (1, "differs", "leaf.value", None)
    assert finding["observed"] / finding["expected"] == pytest.approx(1.01)
    assert finding["tree"] == 0
    assert finding["observed_tree"] != finding["expected_tree"]
    assert len(finding["table"]["label"]) <= 4
    assert status_of(finding["reproducer"], python) == 1
    assert status_of(finding["reproducer"], sys.executable) == 0


def test_each_reproducer_of_the_ledger_shows_its_discrepancy(check):
    findings = check("-k", "test_ledger").findings
    assert len(findings) > 20
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["xgboost", "pytest"])
    for finding in findings:
        if ledger()[finding["known"]].corrupts_memory and finding["expected"] is None:
            continue  # it crashed before it answered, and whether it does again depends on the heap
        with ProcessPoolExecutor(1, context) as process:
            error = process.submit(exec, finding["reproducer"], {}).exception()
        assert error, finding["known"]
        # A wrong value, a crash or an error inside xgboost. Any other would be a fault in the program itself.
        assert isinstance(error, AssertionError | BrokenProcessPool) or (
            xgboost.__path__[0] in str(error.__cause__)
        ), finding["known"]


def test_a_crash_fails_its_check_and_the_run_goes_on(check, planted):
    python = planted("'default_direction' in params and os.abort()")
    run = check(
        "--python", python, "-k", "test_directions_of_exact or constraint.interaction and test_splits"
    )
    assert run.status == 1
    assert outcomes(run) == {"split.default-direction": "crashed", "constraint.interaction": "agrees"}


def test_a_process_whose_memory_is_corrupted_is_not_asked_again(check, planted, tmp_path):
    python = planted(f"print(os.getpid(), file=open('{tmp_path}/pids', 'a'))")
    assert check("--python", python, "-k", "needs-sorted-rows or test_stumps").status == 0
    corrupted, *_, later = (tmp_path / "pids").read_text().split()
    assert corrupted != later


def test_a_refusal_of_valid_input_is_no_pass(check, planted):
    run = check("--python", planted("raise ValueError('no')"), "-k", "vector-rounding")
    assert (run.status, outcomes(run)) == (1, {"outputs.vector-leaf": "refused"})


def test_entries_whose_defects_are_mended_are_stale(check, planted):
    mend = "params.pop('interaction_constraints', None) or params.update(tree_method='hist')"
    run = check("--python", planted(mend), "-k", "exact-root-features-by-rows or approx-counts-weights-twice")
    assert run.status == 1
    assert ["is stale" in finding["summary"] for finding in run.findings] == [True, True]


def test_strict_counts_defects_only(check):
    assert check("-k", "exact-root-features-by-rows").status == 0
    assert check("-k", "exact-root-features-by-rows", "--strict").status == 1
    assert check("-k", "approx-counts-weights-twice", "--strict").status == 0


def test_an_accepted_discrepancy_is_known_and_no_other_is(check, planted, tmp_path):
    path, arguments = tmp_path / "accepted.toml", ("--python", planted(ETA_OFF), "-k", "forest-hist")
    path.write_text('[[accept]]\nrule = "sample.forest"\nreason = "our patch"\n')
    run = check(*arguments, "--accept", path)
    assert (run.status, [(f["known"], f["cause"]) for f in run.findings]) == (0, [("accepted", "our patch")])
    path.write_text('[[accept]]\nrule = "sample.forest"\nreason = "our patch"\nrelease = "3.0.1"\n')
    run = check(*arguments, "--accept", path)
    assert run.status == 1
    assert "did not show" in run.subjects[0]["notes"][-1]


def test_the_reference_is_a_subject_with_a_column_for_each_release(check):
    run = check("--subject=reference", "--release=3.2.0", "--release=3.4.1", "-k", "gain-omits-l1")
    assert [(each["subject"], each["outcome"]) for each in run.checks] == [
        ("reference 3.2.0", "known discrepancy"),
        ("reference 3.4.1", "agrees"),
    ]


def test_a_run_that_checks_nothing_is_undecided(check, planted):
    run = check("--python", planted("import not_installed"), "-k", "test_stumps")
    assert (run.status, run.verdict) == (2, "undecided")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--release", "newest"], "not a version"),
        (["--release", "2.1.4"], "older than"),
        (["--python", "./absent"], "cannot run"),
        (["--subject", "lightgbm"], "--subject"),
        (["--profile", "thorough"], "invalid choice"),
        (["--accept", "absent.toml"], "cannot be read"),
        (["-k", "no_such_check"], "selects no check"),
    ],
)
def test_bad_input_gets_one_line(check, arguments, words):
    run = check(*arguments)
    assert (run.status, len(run.error.splitlines())) == (2, 1)
    assert words in run.error


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(("sent", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 2)])
def test_an_interrupted_run_leaves_no_process_and_no_report(planted, tmp_path, sent, jobs):
    pids = tmp_path / "pids"
    python = planted(
        f"print(os.getpid(), os.getppid(), file=open('{pids}', 'a'), flush=True); time.sleep(600)"
    )
    command = [*COMMAND, "check", "--python", python, "-k", "test_stumps", f"--jobs={jobs}"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: pids.exists() and pids.read_text())
        os.kill(process.pid, sent)
    assert process.returncode == (-sent if sent == signal.SIGKILL else 2)
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))
    assert not (tmp_path / "reports").exists()


def test_help_imports_nothing_heavy():
    program = "import sys, conformance.cli as cli; cli.make_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "conformance.cli.check" in loaded
    assert not {"numpy", "pytest", "rich", "duckdb"} & set(loaded)

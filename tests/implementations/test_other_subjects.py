"""`xgbconform check` on whole subjects: the Node example, treelite, ONNX, and a GPU that is not there."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xgboost

from refimpl.releases import Quirk, release_of

RELEASE = release_of(xgboost.__version__)
HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
NODE = shlex.join(["node", str(EXAMPLES / "predictor.mjs")])


@pytest.fixture
def check(tmp_path):
    def run(*arguments, **environment):
        command = [
            sys.executable,
            "-m",
            "conformance.cli",
            "check",
            "--jobs=1",
            f"--out={tmp_path}",
            *arguments,
        ]
        done = subprocess.run(command, cwd=HERE, capture_output=True, text=True, env=os.environ | environment)
        path = tmp_path / "results.json"
        return done, json.loads(path.read_text()) if path.exists() else None

    return run


def wrong(results):
    """The likely cause for each model that is scored wrongly."""
    return {f["summary"].split("`")[1]: f["cause"] for f in results["findings"] if "silently" in f["summary"]}


def refused(results):
    return {f["summary"].split("`")[1] for f in results["findings"] if f["summary"].startswith("refuses")}


def test_a_right_predictor_conforms(check):
    done, results = check("--subject=miniatures:right")
    assert done.returncode == 0, done.stdout
    assert [each["outcome"] for each in results["checks"]] == ["agrees"] * 8


@pytest.mark.parametrize(("name", "status"), [("refuses_dart", 2), ("crashes_on_dart", 1)])
def test_the_run_goes_on_after_no_answer(check, name, status):
    done, results = check(f"--subject=miniatures:{name}", "-k", "dart or thresholds")
    assert done.returncode == status
    assert [each["outcome"] for each in results["checks"]] == [
        "refused" if status == 2 else "crashed",
        "agrees",
    ]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_node_example(check):
    done, results = check(f"--subject={NODE}", f"--accept={EXAMPLES / 'accepted.toml'}")
    assert done.returncode == 0, done.stdout
    expectile = set() if Quirk.NO_EXPECTILE in RELEASE else {"reg:expectileerror"}
    assert refused(results) == {*expectile, "vector-leaves", "vector-classes", "gblinear"}
    assert not wrong(results)


def test_treelite(check):
    pytest.importorskip("treelite")
    _, results = check("--subject=treelite")
    assert wrong(results).keys() <= {"crossing-quantiles"}
    assert "categories from a data frame" in refused(results)


def test_the_onnx_converter_is_silently_wrong(check):
    pytest.importorskip("onnxmltools")
    done, results = check("--subject=onnx")
    causes = wrong(results)
    assert done.returncode == 1
    if Quirk.DART_IS_A_BOOSTER in RELEASE:
        assert "dart" in refused(results)
    else:
        assert causes["dart"] == "DART's tree weights are ignored"
    assert causes["reg:logistic"].startswith("the link is missing")
    assert "added to the first" in causes["quantiles"]
    assert "vector-leaves" in refused(results)
    assert not causes.keys() & {"hist", "exact", "binary:logistic", "multi:softprob", "count:poisson"}


def test_a_build_without_a_gpu_is_one_line_and_status_2(check):
    done, results = check("--device=cuda", CUDA_VISIBLE_DEVICES="")
    assert (done.returncode, done.stdout, results) == (2, "", None)
    assert done.stderr.count("\n") == 1
    assert "cannot train on a GPU here" in done.stderr


@pytest.mark.parametrize("other", ["--release=3.4.1", "--subject=onnx"])
def test_what_cannot_run_on_a_gpu(check, other):
    done, _ = check("--device=cuda", other)
    assert done.returncode == 2
    assert done.stderr.startswith("xgbconform: --device cuda: ")


@pytest.mark.parametrize(
    ("mode", "select", "status", "words"),
    [
        ("honest", "", 0, "does not model the random draws of a GPU"),
        ("wrong", "regularised", 1, "but the data and parameters give"),
        ("falls-back", "", 2, "cannot train on a GPU here: it fell back to the CPU"),
        ("falls-back-later", "regularised", 2, "it fell back to the CPU"),
    ],
)
def test_only_trees_from_a_gpu_count(check, tmp_path, mode, select, status, words):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$1" pretend_gpu:library {mode}\n')
    python.chmod(0o755)
    done, _ = check("--device=cuda", f"--python={python}", "-k", select, PYTHONPATH=str(HERE))
    assert done.returncode == status, done.stdout + done.stderr
    assert words in done.stdout + done.stderr

"""The line protocol, the worker and the cached environments."""

import ast
import importlib
import inspect
import json
import pkgutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import conformance.probes
from conformance.probes import probe_source, trees
from conformance.subjects import WORKER, Crashed, Refused, Subject, environments
from conformance.subjects.worker import dumps, loads
from refimpl.errors import InputError

LIBRARY = """
import os, time
__version__ = "3.2.0"
def DMatrix(x, **arguments):
    print("noise on standard output")
    [lambda: os._exit(7), lambda: time.sleep(60), lambda: int("bad")][int(x[0, 0])]()
"""


@given(
    arrays(st.sampled_from(["f4", "f8", "i8", "u8", "bool"]), st.sampled_from([(), (0, 2), (2, 3), (5000,)]))
)
def test_arrays_survive_as_strict_json(array):
    text = dumps({"a": [array]})
    json.loads(text, parse_constant=pytest.fail)
    back = loads(text)["a"][0]
    np.testing.assert_array_equal(back, array, strict=True)
    assert (np.signbit(back) == np.signbit(array))[array == 0].all()


def test_scalars_survive():
    value = [0.1, -np.inf, 2**70, True, None, "é\n", b"\x00\xff"]
    assert loads(dumps(value)) == value


def test_a_worker_restarts_after_a_crash_or_a_time_out(tmp_path, monkeypatch):
    (tmp_path / "frail.py").write_text(LIBRARY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Subject([sys.executable, WORKER, "frail"]) as subject:
        for x, limit, error, words in [
            (0, 60, Crashed, "status 7"),
            (1, 1, Crashed, "within 1 s"),
            (2, 60, Refused, "bad"),
        ]:
            subject.time_limit = limit
            with pytest.raises(error, match=words):
                subject.run(trees.train, x=[[x]], info={}, params={})


def all_probes():
    for found in pkgutil.iter_modules(conformance.probes.__path__):
        module = importlib.import_module(f"conformance.probes.{found.name}")
        yield from (
            f for _, f in inspect.getmembers(module, inspect.isfunction) if f.__module__ == module.__name__
        )


def test_every_probe_stands_alone():
    for probe in all_probes():
        source = probe_source(probe)
        for statement in ast.parse(source).body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                package = (getattr(statement, "module", None) or statement.names[0].name).split(".")[0]
                assert package in {"numpy", *sys.stdlib_module_names}, probe
        namespace = {}
        exec(source, namespace)
        used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
        assert used & set(probe.__globals__) & set(probe.__code__.co_names) <= set(namespace), probe


def test_a_missing_python_is_an_error_that_says_what_to_install(tmp_path, monkeypatch):
    message = (
        "× No solution found: Because the current Python version (3.11.7) does not satisfy\n Python>=3.12 and"
    )
    monkeypatch.setattr(environments, "CACHE", tmp_path)
    monkeypatch.setattr(
        environments,
        "_uv",
        lambda *words: subprocess.CompletedProcess(words, words[0] != "venv", "", message),
    )
    with pytest.raises(InputError, match=r"3\.4\.1 needs Python 3\.12.*pyenv install 3\.12"):
        environments.interpreter_for("3.4.1")
    assert not list(tmp_path.rglob("complete"))

"""The tools that plant faults can tell a caught fault from one that escapes."""

import subprocess
import sys

import pytest

from conformance.faults.skewed import Skew, skewed


def faults(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "conformance.faults", *arguments], capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("name", "given", "used"),
    [
        ("eta", "0.5", 0.495),
        ("quantile_alpha", "(0.5, 1)", [0.495, 0.99]),
        ("top_k", 2, 3),
        ("one_drop", 1, None),
    ],
)
def test_each_type_has_its_fault(name, given, used):
    assert skewed(name, given) == used


def test_the_saved_objective_does_not_give_the_fault_away():
    skew = Skew()
    skew.parameter = "huber_slope"
    assert skew.pairs({"huber_slope": 2, "learning_rate": 1}) == [("huber_slope", 1.98), ("learning_rate", 1)]
    assert skew.given == {"huber_slope", "eta"}
    assert (
        skew.disguised(bytearray(b'"objective":{"huber_slope":"1.98"}')) == b'"objective":{"huber_slope":"2"}'
    )


def test_a_parameter_that_no_check_gives_escapes():
    done = faults("parameters", "-k", "least_weight", "--parameter", "min_child_weight", "gamma")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Escaped: gamma")
    assert "catches 1 of 2" in done.stdout


def test_mutants_reach_decorated_functions_and_spare_prose(tmp_path):
    pytest.importorskip("mutmut")
    from conformance.faults.mutants import mutants_of

    (tmp_path / "package").mkdir()
    source = '@cache\ndef add(a, b):\n    """Two numbers."""\n    return a + b\n    raise Error(1)\n'
    (tmp_path / "package/sums.py").write_text(source)
    [mutant] = mutants_of(tmp_path, "package")
    assert (mutant.name, mutant.source()) == ("package/sums.py:add:1", source.replace("+", "-"))

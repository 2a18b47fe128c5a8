"""Every parameter is accounted for."""

from hypothesis import given

from conformance.probes import trees
from conformance.suite import effort, rule
from conformance.suite.strategies import cases

IDLE = {"verbosity": 0, "validate_parameters": False, "fail_on_invalid_gpu_id": True}


@rule("parameters.no-effect")
@effort(0.25)
@given(case=cases())
def test_idle_settings(judge, case):
    changes = {"plain": {}} | {name: {name: value} for name, value in IDLE.items()}
    judge.routes(trees.variants, case | {"changes": changes})

"""The subject gives what its release was recorded to give."""

import pytest

from conformance.golden import golden_cases
from conformance.judge import NotChecked
from conformance.probes import probe_named
from conformance.suite import rule

CASES = [pytest.param(case, id=name, marks=rule(case.rule)) for name, case in golden_cases().items()]


@pytest.mark.parametrize("case", CASES)
def test_case(judge, case):
    recorded = case.recorded_for(judge.release)
    if recorded is None:
        raise NotChecked(f"no release like {judge.release} was recorded")
    judge.require_modelled_draws(case.inputs)
    judge.expect(probe_named(case.probe), case.inputs, recorded, case.within)

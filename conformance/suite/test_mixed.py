"""Everything at once."""

from hypothesis import given

from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.mixed import mixed_cases


@rule("whole.mixed")
@effort(2)
@given(case=mixed_cases())
def test_any_configuration(judge, case):
    replay(judge, case, may_refuse=True)

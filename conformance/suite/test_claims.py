"""Published claims: on which releases each one holds."""

import pytest

from conformance.claims import published
from conformance.compare import steps_of_largest
from conformance.judge import REFUSAL
from conformance.probes import probe_named
from conformance.suite import not_quick, rule
from conformance.suite.losses import AFTER_ROUNDS

LONG = [claim for claim in published().values() if claim.probe == "claims.example"]
SHORT = [claim for claim in published().values() if claim not in LONG]


def record(judge, claim, seen):
    if REFUSAL in seen:
        judge.claim(claim.id, claim.statement, claim.source, claim.holds({"accepted": [0]}), "refused")
    else:
        judge.claim(claim.id, claim.statement, claim.source, claim.holds(seen), claim.shown(seen))


@rule("claims.figures")
@pytest.mark.parametrize("claim", SHORT, ids=lambda claim: claim.id)
def test_small_input(judge, claim):
    within, may_refuse = steps_of_largest(AFTER_ROUNDS), "accepted" in claim.says
    record(judge, claim, judge.compare(probe_named(claim.probe), claim.inputs, within, may_refuse))


@rule("claims.figures")
@not_quick
@pytest.mark.parametrize("claim", LONG, ids=lambda claim: claim.id)
def test_long_example(judge, claim):
    record(judge, claim, judge.observe(probe_named(claim.probe), claim.inputs))

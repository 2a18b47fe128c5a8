"""Each known discrepancy shows on the releases that its entry lists, and on no other."""

import pytest

from conformance.ledger import ledger
from conformance.suite import rule


@pytest.mark.parametrize("entry", [pytest.param(e, id=e.id, marks=rule(e.rule)) for e in ledger().values()])
def test_entry(judge, entry):
    judge.verify(entry)

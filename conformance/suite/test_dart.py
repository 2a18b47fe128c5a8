"""Dropout."""

import pytest
from hypothesis import given

from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.strategies import DROPOUT, cases, with_gradients

DART = {"booster": "dart", "max_depth": 1}
SMALL = {"rounds": (3, 6), "rows": 12, "width": (1, 2)}
VARIANTS = {
    "dart.drop.uniform": {"sample_type": "uniform"},
    "dart.drop.weighted": {"sample_type": "weighted"},
    "dart.normalize.tree": {"normalize_type": "tree", "rate_drop": 0.5},
    "dart.normalize.forest": {"normalize_type": "forest", "rate_drop": 0.5},
}


@pytest.mark.parametrize(
    "fixed", [pytest.param(v, id=name, marks=rule(name)) for name, v in VARIANTS.items()]
)
@effort(0.4)
@given(
    case=cases(DROPOUT | {"eta": (1, 0.1), "num_parallel_tree": (2,), "seed": (1, 2, 3)}, fixed=DART, **SMALL)
)
def test_dropout(judge, fixed, case):
    replay(judge, case | {"params": case["params"] | fixed})


@rule("dart.weights")
@effort(0.4)
@given(
    case=with_gradients(cases(DROPOUT | {"booster": ("dart",)}, fixed={"max_depth": 1}, outputs=2, **SMALL))
)
def test_dropout_with_two_outputs_under_either_booster(judge, case):
    replay(judge, case)

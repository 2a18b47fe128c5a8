"""The weight and the gain, against the minimum of the objective as SymPy derives it."""

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from refimpl.params import parse_params
from refimpl.releases import Quirk, Release, release_of
from refimpl.trees.gain import Gain

G, H, LAMBDA, ALPHA, W = sympy.symbols("G H lambda alpha w", real=True)
LOSS = G * W + (H + LAMBDA) * W**2 / 2 + ALPHA * sympy.Abs(W)
# The loss is smooth on either side of 0, so its minimum is at one side's stationary point, at 0, or at a limit.
STATIONARY = [sympy.solve(sympy.diff(LOSS.subs(sympy.Abs(W), sign * W), W), W)[0] for sign in (1, -1)]
INTENDED = Release(release_of().version, frozenset())
OPEN = np.float32(-np.inf), np.float32(np.inf)

eighths = st.integers(0, 80).map(lambda count: count / 8)
sums = st.builds(
    complex, st.integers(-400, 400).map(lambda count: count / 8), eighths.map(lambda h: h + 0.125)
)
penalties = st.fixed_dictionaries({"lambda": eighths, "alpha": eighths, "max_delta_step": eighths})


def minimum(total, params):
    values = {G: total.real, H: total.imag, LAMBDA: params["lambda"], ALPHA: params["alpha"]}
    values = {symbol: sympy.Rational(value) for symbol, value in values.items()}
    limit = sympy.Rational(params["max_delta_step"]) or sympy.oo
    points = [0, *(max(-limit, min(limit, point.subs(values))) for point in STATIONARY)]
    loss, w = min((LOSS.subs(values).subs(W, point), point) for point in points)
    return float(w), float(loss)


@given(sums, penalties)
def test_the_weight_minimises_the_loss(total, params):
    formula, (w, loss) = Gain(parse_params(params), INTENDED), minimum(total, params)
    assert formula.weight(np.array([total]), OPEN)[0] == np.float32(w)
    assert formula.best_score(np.array([total]))[0] == pytest.approx(-2 * loss, rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("quirks", [set(), {Quirk.FLOAT32_GAIN}])
@pytest.mark.parametrize("outputs", [1, 2])
@given(left=sums, right=sums, params=penalties)
def test_the_gain_is_twice_the_drop_in_loss(quirks, outputs, left, right, params):
    formula = Gain(parse_params(params), INTENDED.toggled(*quirks), vector=outputs > 1)
    sides = [np.full((1, outputs), each) for each in (left, right, left + right)]
    parent = formula.score(sides[2], formula.weight(sides[2], OPEN)).sum(axis=1)
    losses = [minimum(each, params)[1] * outputs for each in (left, right, left + right)]
    gain = formula.of_split(sides[0], sides[1], parent, OPEN, np.zeros(1))[0]
    assert gain == pytest.approx(2 * (losses[2] - losses[0] - losses[1]), abs=-1e-5 * sum(losses))

"""g and h against derivatives of the losses themselves, taken by mpmath at 40 digits."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from refimpl.releases import Quirk

MARGINS = [-30, -4, -0.75, 0, 0.5, 3, 12]


def derivatives(loss, point):
    """The gradient and the diagonal of the hessian of `loss`, a function of a list of margins."""
    point = [mp.mpf(float(each)) for each in np.ravel(point)]

    def along(k, order):
        return float(mp.diff(lambda m: loss([*point[:k], m, *point[k + 1 :]]), point[k], order))

    with mp.workdps(40):
        return np.array([[along(k, order) for k in range(len(point))] for order in (1, 2)])


def logistic_loss(m, y):
    return mp.log(1 + mp.exp(m)) - y * m


ROW_LOSSES = {
    "reg:squarederror": ({}, lambda m, y: (m - y) ** 2 / 2),
    "reg:pseudohubererror": ({"huber_slope": 0.5}, lambda m, y: (mp.sqrt(1 + 4 * (m - y) ** 2) - 1) / 4),
    "reg:gamma": ({}, lambda m, y: y * mp.exp(-m) + m),
    "count:poisson": ({"max_delta_step": 0}, lambda m, y: mp.exp(m) - y * m),
    "reg:tweedie": (
        {"tweedie_variance_power": 1.25},
        lambda m, y: 4 * y * mp.exp(-m / 4) + mp.exp(0.75 * m) / 0.75,
    ),
    "reg:logistic": ({}, logistic_loss),
    "binary:logistic": ({}, logistic_loss),
    "binary:logitraw": ({}, logistic_loss),
}


@pytest.mark.parametrize("name", ROW_LOSSES)
@pytest.mark.parametrize("y", [0.25, 1])
def test_row_losses(problem, name, y):
    params, loss = ROW_LOSSES[name]
    found = problem({"objective": name} | params, [y] * len(MARGINS)).gradient(MARGINS)[..., 0]
    expected = derivatives(lambda margins: sum(loss(m, y) for m in margins), MARGINS)
    assert_allclose(found, expected, rtol=1e-6, atol=1e-7)  # p − y and 1 − p cancel at the size of 1


def test_squared_log_error_floors_its_hessian(problem):
    margins = [-0.5, 0, 2, 5, 50]
    found = problem({"objective": "reg:squaredlogerror"}, [2] * 5).gradient(margins)[..., 0]
    g, h = derivatives(lambda ms: sum((mp.log1p(m) - mp.log(3)) ** 2 / 2 for m in ms), margins)
    assert h[-1] < 0
    assert_allclose(found, [g, np.maximum(h, 1e-6)], rtol=1e-6, atol=1e-12)


def test_poisson_inflates_its_hessian(problem):
    assert_allclose(problem({"objective": "count:poisson"}, [3]).gradient([1])[1], np.exp(1.7), rtol=1e-6)


def test_hinge(problem):
    g, h = problem({"objective": "binary:hinge"}, [1, 1, 0, 0]).gradient([0.5, 1, -0.5, -1])[..., 0]
    assert_array_equal(g, [-1, 0, 1, 0])
    assert_array_equal(h, [1, 2.0**-126, 1, 2.0**-126])


@pytest.mark.parametrize("shift", [0, 200, -200])
def test_softmax_doubles_its_hessian(problem, shift):
    margins = np.array([0.5, -1, 2]) + shift
    found = problem({"objective": "multi:softprob", "num_class": 3}, [1]).gradient(margins)[:, 0]
    g, h = derivatives(lambda m: mp.log(sum(map(mp.exp, m))) - m[1], margins)
    assert_allclose(found, [g, 2 * h], rtol=1e-6)


def test_smoothed_losses_touch_their_parabolas(problem):
    r = np.array([-9, -1, -0.0625, 0.25, 4])
    s = np.sqrt(abs(r)).mean() ** 2
    g, h = problem({"objective": "reg:absoluteerror"}, np.zeros(5)).gradient(r)[..., 0]
    assert_allclose(g, derivatives(lambda ms: sum(s * mp.hypot(s, m) for m in ms), r)[0], rtol=1e-6)
    assert_allclose(h, g / r, rtol=1e-6)

    def pinball(m):
        return s / 2 * (0.04 * s * mp.log(mp.cosh(m / (0.04 * s))) + (1 - 2 * 0.25) * m)

    g, h = problem({"objective": "reg:quantileerror", "quantile_alpha": 0.25}, np.zeros(5)).gradient(r)[
        ..., 0
    ]
    assert_allclose(g, derivatives(lambda ms: sum(map(pinball, ms)), r)[0], rtol=2e-6)
    assert_allclose(h, (g - s / 4) / r, rtol=2e-6)


def test_unsmoothed_losses_have_their_slopes(problem):
    absolute = problem({"objective": "reg:absoluteerror"}, [0, 0, 0], [Quirk.LEAF_REFIT])
    assert_array_equal(absolute.gradient([-2, 0, 3])[..., 0], [[-1, 0, 1], [1, 1, 1]])
    pinball = problem(
        {"objective": "reg:quantileerror", "quantile_alpha": 0.25}, [0, 0, 0], [Quirk.LEAF_REFIT]
    )
    assert_array_equal(pinball.gradient([-2, 0, 3])[0, :, 0], [-0.25, 0.75, 0.75])


def test_expectiles(problem):
    alphas, margins, y = [0.125, 0.5, 0.75], [-1, 0.5, 2], 1

    def expectiles(m):
        return np.cumsum([m[0], *(1e-6 + mp.log1p(mp.exp(gap)) for gap in m[1:])])

    sides = [1 - a if e >= y else a for a, e in zip(alphas, expectiles(margins), strict=True)]
    g, h = problem({"objective": "reg:expectileerror", "expectile_alpha": alphas}, [y]).gradient(margins)[
        :, 0
    ]
    assert_allclose(
        g, derivatives(lambda m: np.dot(sides, (expectiles(m) - y) ** 2) / 2, margins)[0], rtol=2e-6
    )
    slopes = np.array([derivatives(lambda m, k=k: expectiles(m)[k], margins)[0] for k in range(3)])
    assert_allclose(h, np.dot(sides, slopes**2), rtol=1e-6)  # Gauss-Newton


@pytest.mark.parametrize("spread", [1, 15])
def test_cox_is_breslows_partial_likelihood(problem, rng, spread):
    y, margins = np.array([2, -2, 1, 2, 5, -3, 3, -1, 3, 7]), np.float32(rng.normal(size=10) * spread)

    def loss(m):
        at_risk = [sum(mp.exp(m[j]) for j in np.flatnonzero(abs(y) >= time)) for time in abs(y)]
        return sum(mp.log(at_risk[i]) - m[i] for i in np.flatnonzero(y > 0))

    found = problem({"objective": "survival:cox"}, y).gradient(margins)[..., 0]
    assert_allclose(found, derivatives(loss, margins), rtol=1e-6, atol=1e-12)


CDF = {
    "normal": mp.ncdf,
    "logistic": lambda z: 1 / (1 + mp.exp(-z)),
    "extreme": lambda z: -mp.expm1(-mp.exp(z)),
}
INTERVALS = {"exact": (2, 2), "left": (0, 2), "right": (2, np.inf), "between": (1, 3)}


def aft(problem, distribution, interval, margins):
    lower, upper = np.repeat([INTERVALS[interval]], len(margins), axis=0).T
    params = {"aft_loss_distribution": distribution, "aft_loss_distribution_scale": 1.5}
    given = problem({"objective": "survival:aft"} | params, label_lower_bound=lower, label_upper_bound=upper)
    return given.gradient(margins)[..., 0]


@pytest.mark.parametrize("distribution", CDF)
@pytest.mark.parametrize("interval", INTERVALS)
def test_accelerated_failure_time(problem, distribution, interval):
    (lower, upper), margins = INTERVALS[interval], [-2, 0, 1, 4]

    def loss(m):
        def below(y):
            return 0 if y == 0 else 1 if y == np.inf else CDF[distribution]((mp.log(y) - m) / 1.5)

        return -mp.log(mp.diff(below, lower) if lower == upper else below(upper) - below(lower))

    expected = derivatives(lambda ms: sum(map(loss, ms)), margins)
    assert_allclose(aft(problem, distribution, interval, margins), expected, rtol=1e-6)


@pytest.mark.parametrize("distribution", CDF)
@pytest.mark.parametrize("interval", INTERVALS)
def test_a_hopeless_time_still_pulls_the_right_way(problem, distribution, interval):
    g, h = aft(problem, distribution, interval, [-5000, 5000])
    assert_array_equal(np.sign(g), [0 if interval == "left" else -1, 0 if interval == "right" else 1])
    assert (abs(g) <= 15).all() and (h >= np.float32(1e-16)).all() and (h <= 15).all()

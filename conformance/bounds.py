"""How far a correct implementation may lie from the reference. docs/bounds.md derives each bound.

Errors in G and H travel as one complex number, ΔG + iΔH, as the sums themselves do.
"""

import numpy as np

from refimpl.arrays import Array
from refimpl.objectives.base import Objective
from refimpl.trees.gain import Gain, over_outputs

ROUNDING = 2.0**-24  # the relative error of one float32 operation
LIBRARY_ROUNDINGS = 8  # by which two maths libraries may differ in a gradient
STRAY_ROWS = 4  # rows whose probability lands on the next float32, beyond the expected number
FORMULA_ROUNDINGS = 8  # in a weight or a score, by another order of operations or by fused multiply-adds
MATERIAL = 1e-4  # a larger relative error is never passed, however wide its bound
REGROUPING_ODDS = 1e-3  # below this share of a float32 step, regrouped sums do not reorder equal gains
SCALE_FREE = ("reg:absoluteerror", "reg:quantileerror")  # smoothed in units of the residuals, with no eᵐ


def rounding(values: Array) -> Array:
    return FORMULA_ROUNDINGS * ROUNDING * np.abs(values, dtype=float)


def regrouping(pairs: Array) -> Array:
    """Per output: the error of any float64 sum over these rows, in any order, or of a difference of such sums.

    No partial sum exceeds S = Σ|x|, so multiples of q = 2⁻⁵²·S add exactly. Only a float32 below 2²⁴·q has
    finer bits, and rounding them away, at ever coarser steps, costs less than q in all.
    """

    def error(addends: Array) -> float:
        sizes = np.abs(addends)
        quantum = 2.0**-52 * sizes.sum()
        return float(4 * quantum * np.count_nonzero(sizes[sizes < 2.0**24 * quantum]))

    return np.array([complex(error(column.real), error(column.imag)) for column in pairs.T])


def fixed_point(pairs: Array) -> Array:
    """Per output: a GPU adds 64-bit integers, so each row loses up to one unit, at most 2⁻⁶⁰ of Σ|x|."""
    return 2.0**-60 * len(pairs) * (np.abs(pairs.real).sum(axis=0) + 1j * np.abs(pairs.imag).sum(axis=0))


def maths_library(objective: Objective, pull: Array, cover: Array, heaviest: Array) -> Array:
    """The error in each node's sums when exp, log or tanh rounds otherwise.

    `pull` is the node's Σ|g|, and `heaviest` its largest row weight. A relative error ε in eᵐ is a shift of m
    by ε, which moves g by h·ε.
    """
    if objective.name in SCALE_FREE:
        return LIBRARY_ROUNDINGS * ROUNDING * (pull + pull.max() / len(pull) + 1j * np.abs(cover))
    return LIBRARY_ROUNDINGS * ROUNDING * (pull + np.abs(cover) + STRAY_ROWS * heaviest) * (1 + 1j)


def weight(formula: Gain, sums: Array, error: Array) -> Array:
    """Δw = (ΔG + |w|·ΔH)/(H − ΔH + λ), plus roundings."""
    penalty = float(formula.params.reg_lambda)
    size = np.where(sums.real == 0, 0, np.abs(sums.real) / (np.abs(sums.imag) + penalty))
    moved = error.real + size * error.imag
    spread = np.where(moved == 0, 0, moved / (np.maximum(sums.imag - error.imag, 0) + penalty))
    return np.asarray(spread + rounding(formula.optimum(sums)))


def score(formula: Gain, sums: Array, w: Array, error: Array, bounds_error: Array) -> Array:
    """ΔS = 2|w|·ΔG + w²·ΔH, plus the roundings of each term. `bounds_error` is that of the monotone bounds."""
    p, size = formula.params, np.abs(w, dtype=float)
    slope = 2 * np.abs(sums.real) + 2 * p.reg_alpha + (np.abs(sums.imag) + p.reg_lambda) * size
    largest = size + weight(formula, sums, error)
    moved = np.where(error == 0, 0, 2 * largest * error.real + largest**2 * error.imag)
    return over_outputs(moved + rounding(slope * size) + 2 * slope * bounds_error)


def intercept(objective: Objective, expected: Array, label_size: float) -> Array:
    """A mean's error scales with the labels. A Newton step's, through exp or log, scales with a margin of 1."""
    scale = 2.0**-12 * label_size if objective.exact_arithmetic else 1 + label_size
    return rounding(np.abs(expected) + scale)


def linear_weights(weights: Array, feature_sizes: Array, rounds: int) -> Array:
    """Each round's step is a ratio of sums of float32 gradients, which round at the size of the margin."""
    margin = 1 + (np.abs(weights) * feature_sizes[:, None]).sum(axis=0)
    return rounds * rounding(np.where(feature_sizes[:, None] > 0, margin / feature_sizes[:, None], 0))

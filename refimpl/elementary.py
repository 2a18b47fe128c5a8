"""Elementary functions that round as xgboost's do.

xgboost calls the C library, and NumPy's own float32 exp, log and tanh differ from it in the last place.
"""

import ctypes
import math
import sys
from functools import cache
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32, f64

erf = np.vectorize(math.erf, [f64])


def exp(x: Array) -> Array:
    """expf. It is correctly rounded except within 1/512 of a step of halfway between two float32 values."""
    precise = np.exp(x, dtype=f64, order="C")
    result = precise.astype(f32)
    dropped_bits = precise.reshape(-1).view(np.uint64).astype(np.uint32)
    dropped_bits -= 2**28 - 2**20
    dropped_bits &= 2**29 - 1
    unsure = np.flatnonzero(dropped_bits < 2**21)
    unsure = unsure[x.flat[unsure] < 88]
    result.flat[unsure] = np.exp(x.flat[unsure].astype(np.complex64)).real  # slow, but it does call expf
    return result


def log(x: Array) -> Array:
    """logf, one call per value: for intercepts, not for rows."""
    return np.vectorize(_logf(), [f32])(x)


@cache
def _logf() -> Any:
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    return ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_float)(("logf", library))


def tanh(x: Array) -> Array:
    """tanh |x| = −t/(t + 2) with t = e^(−2|x|) − 1, or 1 − 2/(t + 2) with t = e^(2|x|) − 1."""
    small = abs(x) < 1
    t = np.expm1(np.where(small, -2 * abs(x), 2 * abs(x)))
    return np.copysign(np.where(small, -t / (t + 2), 1 - 2 / (t + 2)), x)


def sigmoid(x: Array) -> Array:
    return 1 / (exp(np.minimum(-x, f32(88.7))) + 1)


def softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(exp(-abs(x)))


def ordered_sum(values: Array, dtype: Any = f64) -> Any:
    """The sum over the first axis, taken in order as one thread takes it. `np.sum` adds pairwise."""
    return np.cumsum(values, axis=0, dtype=dtype)[-1] if len(values) else np.sum(values, axis=0, dtype=dtype)

"""Elementary functions that round as xgboost's do: they are the C library's, as ufuncs.

NumPy's own differ from those in the last place, and from one processor to the next.
"""

import ctypes
import sys
from typing import Any

import numpy as np
from numpy._core._multiarray_umath import _UFUNC_API  # type: ignore[import-not-found]

from refimpl.arrays import Array, f32, f64

C_LIBRARY = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
# Places in NumPy's C API, which its ABI fixes: PyUFunc_FromFuncAndData, PyUFunc_f_f and PyUFunc_d_d.
NEW_UFUNC, FLOAT_LOOP, DOUBLE_LOOP = 1, 6, 5
_borrowed: list[Any] = []  # a ufunc points into its arguments, so they must outlive it


def _c_function(name: str) -> np.ufunc:
    """NAMEf for float32, and NAME for float64."""
    pointer, two_pointers = ctypes.c_void_p, ctypes.c_void_p * 2
    unwrap = ctypes.PYFUNCTYPE(ctypes.POINTER(pointer), ctypes.py_object, pointer)
    api = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(_UFUNC_API, None)
    loops = two_pointers(api[FLOAT_LOOP], api[DOUBLE_LOOP])
    functions = two_pointers(*(ctypes.cast(C_LIBRARY[each], pointer) for each in (f"{name}f", name)))
    types = bytes(np.dtype(each).num for each in (f32, f32, f64, f64))
    inputs, outputs, no_identity = 1, 1, -1
    _borrowed.append(
        (loops, functions, types, len(loops), inputs, outputs, no_identity, name.encode(), None, 0)
    )
    return ctypes.PYFUNCTYPE(ctypes.py_object)(api[NEW_UFUNC])(*_borrowed[-1])


exp, expm1, log, log1p, log2 = map(_c_function, ("exp", "expm1", "log", "log1p", "log2"))
tanh, erf = map(_c_function, ("tanh", "erf"))


def sigmoid(x: Array) -> Array:
    return 1 / (exp(np.minimum(-x, f32(88.7))) + 1)


def softplus(x: Array) -> Array:
    return np.maximum(x, 0) + log1p(exp(-abs(x)))


def ordered_sum(values: Array, dtype: Any = f64) -> Any:
    """The sum over the first axis, taken in order as one thread takes it. `np.sum` adds pairwise."""
    return np.cumsum(values, axis=0, dtype=dtype)[-1] if len(values) else np.sum(values, axis=0, dtype=dtype)

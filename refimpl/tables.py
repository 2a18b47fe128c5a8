"""Arrays and sparse matrices, as users hold them, turned into float32 features."""

import os
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.features import Dense, Features, Sparse


def floats(name: str, values: Any) -> Array:
    """`values` as float32 in C order, not copied if they already are."""
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise InputError(f"{name}: xgboost ignores an array's mask; say what is meant with .filled(np.nan)")
    try:
        if np.iscomplexobj(values) or np.asarray(values).dtype.kind in "mM":
            raise TypeError("complex numbers and times have no float32 value")
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(values, f32)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name}: not an array of numbers ({error})") from None


def features_of(table: Any, missing: float) -> Features:
    """NaN is always missing. So are the marker `missing`, and the cells that a sparse matrix leaves out."""
    if table is None or isinstance(table, str | os.PathLike):
        raise InputError("data: expected an array, a sparse matrix or a frame; files are not read")
    if hasattr(table, "tocsc"):
        columns = table.tocsc()
        if not columns.has_canonical_format:
            columns = columns.sorted_indices()
        if not columns.has_canonical_format:
            raise InputError("data: the sparse matrix stores a cell twice; call sum_duplicates() on it")
        values = _marked(floats("data", columns.data), missing)
        return _without_nan(columns.shape, columns.indptr, columns.indices, values)
    values = _marked(floats("data", table), missing)
    if values.ndim > 2:
        raise InputError(f"data: expected rows and columns, got the shape {values.shape}")
    return Dense(values if values.ndim == 2 else values[:, None])


def take_rows(features: Features, rows: Array) -> Features:
    """The table of `rows`, which may repeat and come in any order."""
    if isinstance(features, Dense):
        return Dense(features.values[rows])
    order, uses = np.argsort(rows), np.bincount(rows, minlength=features.shape[0])
    copies = uses[features.rows]
    source = np.repeat(np.arange(len(copies)), copies)
    starts = np.append(0, np.cumsum(copies))
    new_rows = order[
        (np.cumsum(uses) - uses)[features.rows[source]] + np.arange(len(source)) - starts[source]
    ]
    cells = np.lexsort((new_rows, np.searchsorted(features.starts, source, "right")))
    shape = len(rows), features.shape[1]
    return Sparse(shape, starts[features.starts], new_rows[cells], features.values[source[cells]])


def _marked(values: Array, missing: float) -> Array:
    if not np.isnan(missing):
        values = np.where(values == f32(missing), f32(np.nan), values)
    # fmin and fmax pass over NaN, and need no temporary of the table's size.
    if any(np.isinf(extreme.reduce(values, axis=None, initial=0)) for extreme in (np.fmin, np.fmax)):
        raise InputError("data: holds inf or a value too large for float32, and `missing` is not inf")
    return values


def _without_nan(shape: tuple[int, ...], starts: Array, rows: Array, values: Array) -> Sparse:
    present = np.flatnonzero(~np.isnan(values))
    return Sparse(shape, np.searchsorted(present, starts), rows[present].astype(np.intp), values[present])

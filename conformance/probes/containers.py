"""The many ways to hand xgboost one table."""

import os
import tempfile

import numpy as np

from conformance.probes.models import booster_of, unlabelled
from conformance.probes.trees import fit, matrix, saved

MARKER = -999.0
PER_COLUMN = ("feature_names", "feature_types")


def sparse(x, kind, index=np.int32):
    """Stores every value that is present, zeros too."""
    import scipy.sparse

    rows, columns = np.nonzero(~np.isnan(x))
    cells = rows.astype(index), columns.astype(index)
    return getattr(scipy.sparse, kind)((x[rows, columns], cells), shape=x.shape)


def shuffled_csr(x):
    """Each row's values from its last column to its first."""
    table = sparse(x[:, ::-1], "csr_matrix")
    return type(table)((table.data, x.shape[1] - 1 - table.indices, table.indptr), shape=x.shape)


def frame(x, dtype):
    import pandas

    return pandas.DataFrame(x).astype(dtype)


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)


CONTAINERS = {
    "array": lambda x: x,
    "float64": lambda x: x.astype(np.float64),
    "long double": lambda x: x.astype(np.longdouble),
    "objects": lambda x: x.astype(object),
    "big-endian": lambda x: x.astype(">f4"),
    "column order": np.asfortranarray,
    "strided": lambda x: x.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "lists": lambda x: x.tolist(),
    "marker": lambda x: np.where(np.isnan(x), np.float32(MARKER), x),
    "csr": lambda x: sparse(x, "csr_matrix"),
    "csr array": lambda x: sparse(x.astype(np.float64), "csr_array", np.int64),
    "csr unsorted": shuffled_csr,
    "csr marker": lambda x: sparse(np.where(np.isnan(x), np.float32(MARKER), x), "csr_matrix"),
    "csc": lambda x: sparse(x, "csc_matrix"),
    "csc array": lambda x: sparse(x.astype(np.longdouble), "csc_array", np.int64),
    "coo": lambda x: sparse(x, "coo_matrix"),
    "frame": lambda x: frame(x, "float32"),
    "nullable frame": lambda x: frame(x, "Float64"),
}


def contained(x, route):
    """The table and its `missing`. The route is a container, or as in "csr of int8" a container and a dtype."""
    container, _, dtype = route.partition(" of ")
    table = CONTAINERS[container](np.asarray(x, np.float32))
    return table.astype(dtype) if dtype else table, MARKER if "marker" in route else np.nan


def arguments(info, rows=slice(None)):
    return {key: value if key in PER_COLUMN else np.asarray(value)[rows] for key, value in info.items()}


def batches(xgb, x, info, **options):
    """Three batches, each a whole number of queries."""
    starts = np.unique(info.get("qid", np.arange(len(x))), return_index=True)[1]
    parts = np.split(np.arange(len(x)), np.setdiff1d(starts[[len(starts) // 3, 2 * len(starts) // 3]], [0]))

    class Batches(xgb.DataIter):
        waiting = parts

        def next(self, input_data):
            if not self.waiting:
                return False
            rows, self.waiting = self.waiting[0], self.waiting[1:]
            input_data(data=np.asarray(x, np.float32)[rows], **arguments(info, rows))
            return True

        def reset(self):
            self.waiting = parts

    return Batches(**options)


def fed(xgb, route, x, info, folder, max_bin, reference=None):
    """The matrix that `route` makes. "quantile csr" is a QuantileDMatrix of the container "csr"."""
    options = {"nthread": 1, "enable_categorical": True}
    binned = options | {"max_bin": max_bin, "ref": reference}
    cache = {"cache_prefix": os.path.join(tempfile.mkdtemp(dir=folder), "cache"), "on_host": False}
    if route == "quantile batches":
        return xgb.QuantileDMatrix(batches(xgb, x, info), **binned)
    if route == "quantile external":
        return xgb.ExtMemQuantileDMatrix(batches(xgb, x, info, **cache), **binned)
    if route == "external":
        return xgb.DMatrix(batches(xgb, x, info, **cache), **options)
    if route == "slice":
        twice = np.arange(2 * len(x)) // 2
        return matrix(xgb, np.asarray(x)[twice], arguments(info, twice)).slice(2 * np.arange(len(x)))
    if route == "set later":
        data = matrix(xgb, x, {key: info[key] for key in PER_COLUMN if key in info})
        data.set_info(**arguments(info))
        return data
    if route == "binary file":
        if not hasattr(xgb.DMatrix, "save_binary"):
            raise NotImplementedError("there is no save_binary")
        matrix(xgb, x, info).save_binary(cache["cache_prefix"])
        return xgb.DMatrix(cache["cache_prefix"], nthread=1)
    table, missing = contained(x, route.removeprefix("quantile "))
    if route.startswith("quantile"):
        return xgb.QuantileDMatrix(table, missing=missing, **binned, **arguments(info))
    return xgb.DMatrix(table, missing=missing, **options, **arguments(info))


def trained_through(xgb, x, info, params, routes, rounds=1, rows=None):
    """For each route, the model that it trains, without the names and types that a frame adds."""
    seen = {}
    with tempfile.TemporaryDirectory() as folder:
        for route in routes:
            booster = fit(xgb, fed(xgb, route, x, info, folder, params.get("max_bin", 256)), params, rounds)
            if "frame" in route:
                booster.feature_names, booster.feature_types = map(info.get, PER_COLUMN)
            seen[f"{route} model"] = saved(booster)
    return seen


def scored_through(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    """The margins of `rows`. "in place csr" goes to inplace_predict; quantile routes take the training cuts."""
    booster, seen = booster_of(xgb, x, info, params, rounds, model), {}
    rows, new, max_bin = x if rows is None else rows, unlabelled(info), params.get("max_bin", 256)
    with tempfile.TemporaryDirectory() as folder:
        for route in routes:
            if route.startswith("in place"):
                table, missing = contained(rows, route.removeprefix("in place "))
                start = arguments(new).get("base_margin")
                seen[route] = booster.inplace_predict(
                    table, predict_type="margin", missing=missing, base_margin=start, validate_features=False
                )
                continue
            cuts = fed(xgb, "quantile array", x, info, folder, max_bin) if "quantile" in route else None
            data = fed(xgb, route, rows, new, folder, max_bin, cuts)
            seen[route] = booster.predict(data, output_margin=True, validate_features=False)
            del data  # external memory removes its own files
    return seen

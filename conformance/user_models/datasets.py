"""From a user's table, frame or array to the matrix that a model expects."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from conformance.results import Json
from conformance.user_models.answer import file_hash, memory_hash
from conformance.user_models.categories import Coder
from conformance.user_models.json_file import read_json
from conformance.user_models.models import UserModel
from conformance.user_models.request import Request
from conformance.user_models.selection import Selection
from conformance.user_models.table_file import TableFile
from conformance.user_models.table_frame import TableFrame
from refimpl.arrays import Array
from refimpl.data import PER_ROW, DMatrix
from refimpl.errors import InputError
from refimpl.model import Model
from refimpl.tables import floats


@dataclass
class Dataset:
    matrix: DMatrix
    coder: Coder
    path: Path | None = None
    notes: list[str] = field(default_factory=list)

    def describe(self) -> Json:
        """Its size and its hash, and none of its values."""
        matrix = self.matrix
        arrays = [getattr(matrix.features, name, None) for name in ("values", "rows", "starts")]
        arrays += [getattr(matrix, name) for name in (*PER_ROW, "weight", "group_starts")]
        digest = file_hash(self.path) if self.path else memory_hash(arrays)
        return digest | {"rows": matrix.num_row(), "features": matrix.num_col()}


def read_dataset(source: Any, request: Request, trained: UserModel | None, training: bool) -> Dataset:
    """Only in `training` data are all categories present, so that their sorted names may give their codes."""
    model, release = (trained.model, trained.release) if trained else (None, None)
    coder = Coder(release, _given_categories(request, trained), may_guess=training)
    if isinstance(source, DMatrix):
        if request.roles():
            raise InputError(f"{', '.join(request.roles())}: a DMatrix must hold these itself")
        dataset = Dataset(source.recoded(trained.model, trained.release) if trained else source, coder)
    elif hasattr(source, "num_row"):
        raise InputError("data: pass the frame, array or sparse matrix itself, and not xgboost's DMatrix")
    elif isinstance(source, str | os.PathLike) or hasattr(source, "columns"):
        dataset = _read_table(source, request, model, coder)
    elif request.named():
        raise InputError(f"{', '.join(request.named())}: an array has no named columns; pass the values")
    else:
        dataset = Dataset(DMatrix(source, missing=request.missing), coder)
        _label(dataset.matrix, request, {"feature_types": request.feature_types}, model)
    if training and not dataset.matrix.num_row():
        raise InputError("data: has no rows")
    return dataset


def _read_table(source: Any, request: Request, model: Model | None, coder: Coder) -> Dataset:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    expected = [
        part for names in request.named().values() for name in names for part in (name, *name.split(","))
    ]
    expected += (model and model.feature_names) or []
    with TableFile(path, expected, request.encoding) if path else nullcontext(TableFrame(source)) as table:
        selection = Selection(table, request, model, coder)
        values, info = selection.read()
    dataset = Dataset(DMatrix(values, missing=request.missing), coder, path)
    info["feature_types"] = selection.types
    if "group" in info:
        info["group"], info["qid"] = None, info["group"]
    _label(dataset.matrix, request, info, model)
    dataset.matrix.feature_names = model.feature_names if model else selection.names  # any text will do here
    if path and "label" not in info and (empty := np.isnan(values).all(axis=1)).any():
        dataset.notes.append(
            f"Rows without any value ({empty.sum()}, from row {empty.argmax()} on) are scored with all "
            "features missing. If a spreadsheet left them, delete them."
        )
    if path and selection.by_position:
        dataset.notes.append(
            "The model has no feature names, so the columns were taken in the table's order."
        )
    return dataset


def _label(matrix: DMatrix, request: Request, from_table: Json, model: Model | None) -> None:
    """Give `matrix` all that is known about its rows and features."""
    info = request.roles() | from_table | {"feature_weights": request.feature_weights}
    if model and matrix.num_col() != model.num_feature:
        raise InputError(f"data: has {matrix.num_col()} features, and the model {model.num_feature}")
    if model:
        info |= {"feature_names": model.feature_names} | (
            {"feature_types": model.feature_types} if model.feature_types else {}
        )
    if "label" in info and request.objective == "survival:aft":
        info |= _bounds(floats("label", info.pop("label")))
    if "qid" in info:
        info["group"] = _query_sizes(np.asarray(info.pop("qid")).ravel())
    matrix.set_info(**info)
    if (
        matrix.group_starts is not None
        and matrix.weight is not None
        and len(matrix.weight) == matrix.num_row()
    ):
        matrix.set_weight(_query_weights(matrix.weight, matrix.group_starts))


def _bounds(labels: Array) -> Json:
    if labels.shape[1:] not in ((), (1,), (2,)):
        raise InputError("label: survival:aft takes a lower and an upper bound, or one exact time")
    lower, *upper = labels.T if labels.ndim == 2 else [labels]
    return {"label_lower_bound": lower, "label_upper_bound": upper[0] if upper else lower}


def _query_sizes(ids: Array) -> Array:
    """The number of rows in each run of equal ids."""
    codes, distinct = pd.factorize(ids)
    if np.any(codes < 0) or "" in distinct.tolist():
        raise InputError("group: every row needs the id of its query")
    if np.any(returns := np.diff(codes) < 0):
        raise InputError(
            f"group: the rows of a query must be adjacent, but row {np.argmax(returns) + 1} is not"
        )
    return np.bincount(codes)


def _query_weights(weights: Array, starts: Array) -> Array:
    firsts = weights[np.minimum(starts[:-1], len(weights) - 1)]
    if np.any(differs := firsts.repeat(np.diff(starts)) != weights):
        raise InputError(f"weight: a query has one weight, but row {np.argmax(differs)} has another")
    return firsts


def _given_categories(request: Request, trained: UserModel | None) -> Mapping[str, Sequence[Any]]:
    given = {} if request.categories is None else request.categories
    if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".json":
        given = read_json(Path(given), "categories")
    elif isinstance(given, str | os.PathLike):
        reading = Request(encoding=request.encoding, ignore=request.ignore, missing=request.missing)
        return read_dataset(given, reading, trained, training=True).coder.names
    if not isinstance(given, Mapping) or not all(map(_is_list_of_names, given.values())):
        raise InputError(
            'categories: expected distinct names for each column, as in {"size": ["S", "M", "L"]}'
        )
    return given


def _is_list_of_names(names: Any) -> bool:
    is_list = isinstance(names, list | tuple) and all(isinstance(name, str | int) for name in names)
    return is_list and len(set(names)) == len(names)

"""The features of a data set, and everything else that is known about its rows."""

from collections.abc import Iterable
from copy import copy
from numbers import Real
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.features import Dense, Sparse
from refimpl.frames import kept_names, read_frame, training_codes
from refimpl.model import Model
from refimpl.releases import Release
from refimpl.tables import features_of, floats, take_rows

CATEGORY_LIMIT = 2**24  # beyond it, float32 cannot tell neighbouring codes apart
PER_ROW = ("label", "base_margin", "label_lower_bound", "label_upper_bound")


class DMatrix:
    """As xgboost's. A C-order float32 table is not copied, so do not change it while the matrix is in use."""

    label: Array | None = None  # (rows, columns)
    base_margin: Array | None = None  # (rows, outputs)
    weight: Array | None = None  # one per row, or per query
    group_starts: Array | None = None  # the first row of each query, then the number of rows
    label_lower_bound: Array | None = None
    label_upper_bound: Array | None = None
    feature_weights: Array | None = None
    feature_names: list[str] | None = None
    feature_types: list[str] | None = None

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *,
        missing: float | None = None,
        nthread: int | None = None,
        silent: bool = False,
        enable_categorical: bool = True,
        **info: Any,
    ) -> None:
        """`info` is as for `set_info`. `nthread` and `silent` have no effect."""
        self.category_names: dict[int, list[Any]] = {}
        self.cache: dict[str, Any] = {}
        if hasattr(data, "iloc"):
            frame = data if data.ndim == 2 else data.to_frame()
            data, names, types, self.category_names = read_frame(frame)
            if self.category_names and not enable_categorical:
                raise InputError("enable_categorical: must be true for a frame with categories")
            info = {"feature_names": names, "feature_types": types} | _given(info)
        if not isinstance(missing, Real | None):
            raise InputError(f"missing: {missing!r} is not a number")
        self.features = features_of(data, np.nan if missing is None else missing)
        self.set_info(label=label, **info)

    def set_info(self, **info: Any) -> None:
        """Set any of the attributes above, with `group` (sizes) or `qid` for the queries."""
        changed = copy(self)
        for name, values in _given(info).items():
            changed._set(name, values)
        self.__dict__.update(vars(changed))

    def _set(self, name: str, values: Any) -> None:
        if name in ("group", "qid"):
            self.group_starts = _group_starts(name, np.ravel(values), self.num_row())
        elif name in ("feature_names", "feature_types"):
            setattr(self, name, feature_texts(name, values, self.num_col()))
        elif name in (*PER_ROW, "weight", "feature_weights"):
            length = {"weight": None, "feature_weights": self.num_col()}.get(name, self.num_row())
            setattr(self, name, _checked(name, floats(name, values).copy(), length))
        else:
            raise InputError(f"{name}: not a field of a DMatrix")

    def set_label(self, label: Any) -> None:
        self.set_info(label=label)

    def set_weight(self, weight: Any) -> None:
        self.set_info(weight=weight)

    def set_base_margin(self, margin: Any) -> None:
        self.set_info(base_margin=margin)

    def set_group(self, group: Any) -> None:
        self.set_info(group=group)

    def set_float_info(self, field: str, data: Any) -> None:
        self.set_info(**{field: data})

    def get_float_info(self, field: str) -> Array:
        values = getattr(self, field)
        return np.empty(0, f32) if values is None else values.flatten()

    def get_label(self) -> Array:
        return self.get_float_info("label")

    def get_weight(self) -> Array:
        return self.get_float_info("weight")

    def get_base_margin(self) -> Array:
        return self.get_float_info("base_margin")

    def get_group(self) -> Array:
        return np.diff(self.get_float_info("group_starts"))

    def get_quantile_cut(self) -> tuple[Array, Array]:
        if "cuts" not in self.cache:
            raise InputError("data: has no cuts until hist or approx has trained on it")
        return self.cache["cuts"]

    def num_row(self) -> int:
        return self.features.shape[0]

    def num_col(self) -> int:
        return self.features.shape[1]

    def num_nonmissing(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.features.values)))

    @property
    def categorical(self) -> Array:
        return np.array(self.feature_types) == "c" if self.feature_types else np.zeros(self.num_col(), bool)

    def slice(self, rindex: Any, allow_groups: bool = False) -> "DMatrix":
        """The rows `rindex`. Queries, and their weights, are dropped."""
        rows, grouped = np.asarray(rindex), self.group_starts is not None
        if grouped and not allow_groups:
            raise InputError("group: slicing drops the queries; pass allow_groups=True to accept that")
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= self.num_row()):
            raise InputError(f"rindex: expected row numbers below {self.num_row()}")
        part, rows = copy(self), rows.astype(np.intp).ravel()
        part.features, part.cache, part.group_starts = take_rows(self.features, rows), {}, None
        for name in (*PER_ROW, "weight"):
            values = getattr(self, name)
            setattr(part, name, None if values is None or len(values) != self.num_row() else values[rows])
        return part

    def check_training(self) -> None:
        """What can only be checked once all fields are set."""
        owners = self.num_row() if self.group_starts is None else len(self.group_starts) - 1
        if self.weight is not None and len(self.weight) != owners:
            unit = "row" if self.group_starts is None else "query"
            raise InputError(f"weight: expected one per {unit} ({owners}), got {len(self.weight)}")

    def widened(self, columns: int) -> "DMatrix":
        """With `columns` features. Only a sparse matrix may lack the last ones, which are then missing."""
        table, lacking = self.features, columns - self.num_col()
        if not lacking:
            return self
        if lacking < 0 or not isinstance(table, Sparse):
            raise InputError(f"data: has {self.num_col()} features, and the model {columns}")
        result, starts = copy(self), np.pad(table.starts, (0, lacking), "edge")
        result.features = Sparse((self.num_row(), columns), starts, table.rows, table.values)
        return result

    def recoded(self, model: Model, release: Release) -> "DMatrix":
        """This matrix with each category under the code that its name had when `model` was trained."""
        given = kept_names(self.category_names, release)
        if not given or not model.category_names:
            return self
        result = self
        for feature in sorted({*given, *model.category_names}):
            known, label = model.category_names.get(feature, []), (self.feature_names or {feature: feature})
            codes = training_codes(known, given.get(feature, []), label[feature], release)
            if codes != list(range(len(codes))):
                if result is self:
                    result = copy(self)
                    result.features, result.cache = Dense(self.features.values.copy()), {}
                    result.category_names = {}
                rows, old = self.features.column(feature)
                result.features.values[rows, feature] = np.take(codes, old.astype(np.intp))
        return result


def _given(info: dict[str, Any]) -> dict[str, Any]:
    return {name: values for name, values in info.items() if values is not None}


def _checked(name: str, values: Array, length: int | None) -> Array | None:
    if not values.size:
        return None
    if name == "base_margin" and values.ndim == 1 and length and len(values) % length == 0:
        values = values.reshape(length, -1)
    has_columns = name in ("label", "base_margin")
    if (
        length not in (None, len(values))
        or values.ndim > 2
        or (values.size > len(values) and not has_columns)
    ):
        raise InputError(f"{name}: expected {length or 'a list of'} values, got the shape {values.shape}")
    if np.isnan(values).any() or (np.isinf(values).any() and not name.endswith(("bound", "margin"))):
        raise InputError(f"{name}: holds NaN, inf or a value too large for float32")
    if "weight" in name and values.min() < 0:
        raise InputError(f"{name}: holds a negative value")
    return values.reshape(len(values), -1) if has_columns else values.ravel()


def _group_starts(name: str, values: Array, rows: int) -> Array:
    if values.dtype.kind not in "iuf" or not np.all((values >= 0) & (values == np.floor(values))):
        raise InputError(f"{name}: expected whole numbers, none negative")
    if name == "group":
        starts = np.append(0, np.cumsum(values)).astype(np.intp)
    elif np.any(values[1:] < values[:-1]):
        raise InputError("qid: the rows must be sorted by query")
    else:
        starts = np.append(np.unique(values, return_index=True)[1], len(values))
    if starts[-1] != rows:
        raise InputError(f"{name}: covers {starts[-1]} rows, but the data has {rows}")
    return starts


def feature_texts(name: str, values: Any, count: int) -> list[str]:
    texts = [values] * count if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
    if len(texts) != count or not all(isinstance(text, str) for text in texts):
        raise InputError(f"{name}: expected {count} strings, one per feature")
    if name == "feature_names" and (len(set(texts)) < count or {*"".join(texts)} & {*"[]<"}):
        raise InputError("feature_names: must be unique, and free of [, ] and <")
    if name == "feature_types" and not set(texts) <= {"c", "q", "i", "int", "float"}:
        raise InputError("feature_types: each must be one of c, q, i, int, float")
    return texts

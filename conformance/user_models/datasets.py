"""From a user's table, frame or array to the matrix that a model expects."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from conformance.results import Json
from conformance.user_models.answer import file_hash, memory_hash
from conformance.user_models.categories import Coder, Column, query_sizes
from conformance.user_models.json_file import read_json
from conformance.user_models.models import UserModel
from conformance.user_models.names import listed
from conformance.user_models.parameters import Setup
from conformance.user_models.table_file import TableFile
from conformance.user_models.table_frame import TableFrame
from refimpl.arrays import Array, f32
from refimpl.data import PER_ROW, DMatrix
from refimpl.errors import InputError
from refimpl.releases import Quirk
from refimpl.tables import floats

Table = TableFile | TableFrame
ROLES = ("label", "weight", "group", "base_margin")
INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__")  # the row labels that pandas and R write
ROWS_PER_COPY = 4096  # columns are interleaved a block at a time, which stays in the cache


@dataclass
class Request:
    """How to read the data. Each of `ROLES` is an array, or the name of a column, or several names."""

    label: Any = None
    weight: Any = None
    group: Any = None  # the query id of each row
    base_margin: Any = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()  # where there is no model to say so
    categories: Any = None  # column -> names in code order; or a JSON file of that; or the training table
    missing: float | None = None
    encoding: str | None = None
    feature_weights: Any = None
    feature_types: Sequence[str] | None = None
    objective: str = ""

    @classmethod
    def of(cls, label: Any, setup: Setup, params: Json, reading: Json) -> "Request":
        """What the user says in `reading` comes before what a wrapper's parameters say about the data."""
        implied = {name: getattr(setup, name) for name in ("missing", "feature_weights", "feature_types")}
        given = {name: value for name, value in reading.items() if value is not None}
        return cls(label, objective=str(params.get("objective", "")), **implied | given)

    def named(self) -> dict[str, list[str]]:
        """The roles that are given as names of columns."""
        given = {role: [value] if isinstance(value := getattr(self, role), str) else value for role in ROLES}
        lists = {
            role: list(value) for role, value in given.items() if isinstance(value, list | tuple) and value
        }
        return {role: names for role, names in lists.items() if all(isinstance(name, str) for name in names)}


@dataclass
class Dataset:
    matrix: DMatrix
    coder: Coder
    path: Path | None = None
    notes: list[str] = field(default_factory=list)

    def describe(self) -> Json:
        """Its size and its hash, and none of its values."""
        matrix = self.matrix
        arrays = [
            each for name, each in vars(matrix.features).items() if name in ("values", "rows", "starts")
        ]
        arrays += [getattr(matrix, name) for name in (*PER_ROW, "weight", "group_starts")]
        digest = file_hash(self.path) if self.path else memory_hash(arrays)
        return digest | {"rows": matrix.num_row(), "features": matrix.num_col()}


def read_dataset(source: Any, request: Request, trained: UserModel | None, training: bool) -> Dataset:
    """Only in `training` data are all categories present, so that their sorted names may give their codes."""
    coder = Coder(trained and trained.release, _given_categories(request, trained), may_guess=training)
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    notes: list[str] = []
    if isinstance(source, DMatrix):
        matrix = source.recoded(trained.model, trained.release) if trained else source
    elif hasattr(source, "num_row"):
        raise InputError("data: pass the frame, array or sparse matrix itself, and not xgboost's DMatrix")
    elif path or hasattr(source, "columns"):
        expected = [name for names in request.named().values() for name in names]
        expected += [part for name in expected for part in name.split(",")]
        expected += (trained and trained.model.feature_names) or []
        opened = TableFile(path, expected, request.encoding) if path else nullcontext(TableFrame(source))
        with opened as table:
            matrix = _Reading(table, request, trained, coder, notes).matrix()
    elif request.named():
        raise InputError(f"{', '.join(request.named())}: an array has no named columns; pass the values")
    else:
        types = trained.model.feature_types if trained else request.feature_types
        names = trained and trained.model.feature_names
        matrix = _matrix(
            source, {role: getattr(request, role) for role in ROLES}, request, trained, names, types
        )
    if not matrix.num_row() and training:
        raise InputError("data: has no rows")
    return Dataset(matrix, coder, path, notes)


class _Reading:
    """Picks the columns of a table, and turns them into numbers."""

    def __init__(
        self, table: Table, request: Request, trained: UserModel | None, coder: Coder, notes: list[str]
    ) -> None:
        self.table, self.request, self.trained, self.coder, self.notes = table, request, trained, coder, notes
        self.names = table.columns.names
        self.roles = {role: table.columns.find_all(names, role) for role, names in request.named().items()}
        self.features = self._feature_places()
        self.feature_names = (trained and trained.model.feature_names) or [
            self.names[p] for p in self.features
        ]
        self.categorical = self._categorical()

    def matrix(self) -> DMatrix:
        by_role = [place for role, places in self.roles.items() if role != "group" for place in places]
        coded = self._coded()
        numeric = [place for place in dict.fromkeys(self.features + by_role) if place not in coded]
        numbers, texts = self.table.read(numeric, [*dict.fromkeys([*coded, *self.roles.get("group", [])])])
        for place, column in coded.items():
            column.cells = texts[place]
            column.is_missing = self._spelling_of_missing(column, numeric)
            numbers[place] = self.coder.codes(column)
        rows = self._filled_rows(numbers)
        info = {role: getattr(self.request, role) for role in ROLES}
        for role, places in self.roles.items():
            if role == "group":
                info[role] = np.asarray(texts[places[0]])[rows]
                continue
            info[role] = np.column_stack([numbers[place] for place in places])[rows]
            if len(gaps := np.argwhere(np.isnan(info[role]))):
                raise InputError(
                    f"{role}: column {self.names[places[gaps[0, 1]]]!r} has no value in row {gaps[0, 0]}"
                )
        values = _interleaved([numbers[place][rows] for place in self.features])
        types = ["c" if feature in self.categorical else "float" for feature in range(len(self.features))]
        names = self.trained.model.feature_names if self.trained else self.feature_names
        return _matrix(values, info, self.request, self.trained, names, types)

    def _feature_places(self) -> list[int]:
        columns, model = self.table.columns, self.trained and self.trained.model
        taken = {place for places in self.roles.values() for place in places}
        taken |= {*columns.find_all(self.request.ignore, "ignore")}
        if model and model.feature_names:
            places = [columns.find(name, "model") for name in model.feature_names]
            if len(set(places)) < len(places):
                raise InputError("model: two of its features match one column of the data")
            return places
        if model and model.num_feature <= len(self.names):
            numbered = [f"f{feature}" for feature in range(model.num_feature)]
            if all(name in columns for name in numbered):
                return columns.find_all(numbered, "model")
        rest = [
            place
            for place, name in enumerate(self.names)
            if place not in taken and name.strip() not in INDEX_NAMES
        ]
        if not rest or (model and len(rest) != model.num_feature):
            wanted = (
                f"the model has {model.num_feature} features without names" if model else "needs a feature"
            )
            raise InputError(
                f"data: {wanted}, and the table has {len(rest)} columns for that: "
                f"{listed([self.names[place] for place in rest])}; --ignore leaves a column out"
            )
        if model and isinstance(self.table, TableFile):
            self.notes.append(
                "The model has no feature names, so the columns were taken in the table's order."
            )
        return rest

    def _categorical(self) -> set[int]:
        types = self.trained.model.feature_types if self.trained else self.request.feature_types
        declared = {feature for feature, kind in enumerate(types or []) if kind == "c"}
        if self.trained:
            return declared | {*self.trained.model.category_names}
        places = self.table.holding_words(self.features)
        places |= {*self.table.columns.find_all(self.request.categorical, "categorical")}
        return declared | {feature for feature, place in enumerate(self.features) if place in places}

    def _coded(self) -> dict[int, Column]:
        """The columns whose cells are names, and not numbers to be taken as they are."""
        model, table = self.trained and self.trained.model, self.table
        saved = model.category_names if model else {}
        # Only a frame gives a model feature names and no type "q". Before names were saved, that is all we know.
        from_frame = not self.trained or (
            Quirk.NO_RECODING in self.trained.release
            and bool(model and model.feature_names and "q" not in (model.feature_types or []))
        )
        doubtful = [
            place for feature, place in enumerate(self.features) if feature in self.categorical - {*saved}
        ]
        classes = (
            self.roles.get("label", []) if self.request.objective.startswith(("multi:", "binary:")) else []
        )
        words = table.holding_words(([] if from_frame else doubtful) + classes)
        coded = {place: Column(self.names[place], None) for place in classes if place in words}
        coded |= {
            place: Column(self.names[place], None)
            for place in classes
            if self.names[place] in self.coder.given
        }
        for feature, (place, name) in enumerate(zip(self.features, self.feature_names, strict=True)):
            is_named = feature in saved or name in self.coder.given
            if is_named or (feature in self.categorical and (from_frame or place in words)):
                has_codes = isinstance(table, TableFrame) and table.has_codes(place)
                coded[place] = Column(name, None, saved.get(feature, []), has_codes, may_be_codes=True)
        return coded

    def _spelling_of_missing(self, column: Column, numeric: list[int]) -> Any:
        """NA is a name, unless the file's numbers use it for a gap and this column has no empty cell."""
        table = self.table
        if not isinstance(table, TableFile) or not table.is_text or "" in column.cells.categories:
            return column.is_missing
        return lambda word: table.holds(word, numeric)

    def _filled_rows(self, numbers: dict[int, Array]) -> Any:
        """Spreadsheets write rows of empty cells. Without a label they cannot have been trained on."""
        if "label" not in self.roles or not self.table.is_text:
            return slice(None)
        blank = np.flatnonzero(np.isnan(labels := numbers[self.roles["label"][0]]))
        for values in numbers.values():
            blank = blank[np.isnan(values[blank])]
        return np.delete(np.arange(len(labels)), blank) if len(blank) else slice(None)


def _interleaved(columns: list[Array]) -> Array:
    values = np.empty((len(columns[0]), len(columns)), f32)
    for first in range(0, len(values), ROWS_PER_COPY):
        rows = slice(first, first + ROWS_PER_COPY)
        values[rows] = np.array([column[rows] for column in columns]).T
    return values


def _matrix(
    values: Any, info: dict[str, Any], request: Request, trained: UserModel | None, names: Any, types: Any
) -> DMatrix:
    matrix = DMatrix(values, missing=request.missing)
    if trained and matrix.num_col() != trained.model.num_feature:
        raise InputError(f"data: has {matrix.num_col()} features, and the model {trained.model.num_feature}")
    if info["label"] is not None and request.objective == "survival:aft":
        bounds = floats("label", info.pop("label"))
        if bounds.shape not in [(matrix.num_row(), *columns) for columns in ((), (1,), (2,))]:
            raise InputError(
                "label: survival:aft takes a lower and an upper bound, or one exact time, for each row"
            )
        bounds = bounds.reshape(len(bounds), -1)
        info |= {"label_lower_bound": bounds[:, 0], "label_upper_bound": bounds[:, -1]}
    if info["group"] is not None:
        if np.shape(info["group"]) != (matrix.num_row(),):
            raise InputError("group: expected the query id of each row")
        info["group"] = query_sizes(np.asarray(info["group"]))
        if info["weight"] is not None and np.size(info["weight"]) == matrix.num_row():
            info["weight"] = _query_weights(floats("weight", info["weight"]).ravel(), info["group"])
    matrix.set_info(**info, feature_names=names, feature_types=types, feature_weights=request.feature_weights)
    return matrix


def _query_weights(weights: Array, sizes: Array) -> Array:
    firsts = weights[np.cumsum(sizes) - sizes]
    if np.any(differs := firsts.repeat(sizes) != weights):
        raise InputError(
            f"weight: a query has one weight, but row {np.argmax(differs)} differs from the one before"
        )
    return firsts


def _given_categories(request: Request, trained: UserModel | None) -> Mapping[str, Sequence[Any]]:
    given = request.categories or {}
    if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".json":
        given = read_json(Path(given), "categories")
    elif isinstance(given, str | os.PathLike):
        reading = Request(encoding=request.encoding, ignore=request.ignore)
        return read_dataset(given, reading, trained, training=True).coder.names
    if not isinstance(given, Mapping) or not all(map(_is_list_of_names, given.values())):
        raise InputError(
            'categories: expected distinct names for each column, as in {"size": ["S", "M", "L"]}'
        )
    return given


def _is_list_of_names(names: Any) -> bool:
    is_list = isinstance(names, list | tuple) and all(isinstance(name, str | int) for name in names)
    return is_list and len(set(names)) == len(names)

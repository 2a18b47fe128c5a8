"""Which columns of a table are the features, the labels and the rest, and their values as numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.user_models.categories import Coder, Column
from conformance.user_models.names import listed
from conformance.user_models.request import QUERY_ROLES, Request
from conformance.user_models.table_file import NotANumber, TableFile
from conformance.user_models.table_frame import TableFrame
from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.model import Model
from refimpl.releases import Quirk

INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__")  # the row labels that pandas and R write
ROWS_PER_COPY = 4096  # columns are interleaved a block at a time, which stays in the cache


class Selection:
    def __init__(
        self, table: TableFile | TableFrame, request: Request, model: Model | None, coder: Coder
    ) -> None:
        self.table, self.request, self.model, self.coder = table, request, model, coder
        self.columns = table.columns
        self.by_position = False  # whether a model's features were taken in the table's order
        self.roles = {role: self.columns.find_all(names, role) for role, names in request.named().items()}
        self.features = self._feature_places()
        self.names = (model and model.feature_names) or [self.columns.names[place] for place in self.features]
        categorical = self._categorical()
        self.types = ["c" if feature in categorical else "float" for feature in range(len(self.features))]

    def read(self) -> tuple[Array, dict[str, Any]]:
        """The features, with categories as their codes, and the values of each role that names columns."""
        queries = {role: places[0] for role, places in self.roles.items() if role in QUERY_ROLES}
        numeric_roles = {role: places for role, places in self.roles.items() if role not in queries}
        coded = self._coded_features() | self._coded_labels()
        wanted = [*self.features, *(place for places in numeric_roles.values() for place in places)]
        numeric = [place for place in dict.fromkeys(wanted) if place not in coded]
        try:
            numbers, texts = self.table.read(numeric, [*dict.fromkeys([*coded, *queries.values()])])
        except NotANumber as error:
            hint = (
                ""
                if self.model
                else "; --categorical makes a column's cells names, and --ignore leaves it out"
            )
            raise InputError(f"{error}{hint}") from None
        gappy = [place for place in numeric if np.isnan(numbers[place]).any()] if coded else []
        for place, column in coded.items():
            column.cells = texts[place]
            column.is_missing = self._spelling_of_missing(column, gappy)
            numbers[place] = self.coder.codes(column)
        rows = self._filled_rows(numbers)
        info = {role: np.asarray(texts[place])[rows] for role, place in queries.items()}
        for role, places in numeric_roles.items():
            info[role] = np.column_stack([numbers[place][rows] for place in places])
            self._refuse(np.isnan(info[role]), places, role, "has no value")
        values = _interleaved([numbers[place][rows] for place in self.features])
        if not np.isinf(self.request.missing or 0):
            self._refuse(np.isinf(values), self.features, "data", "is infinite, which xgboost refuses,")
        return values, info

    def _refuse(self, wrong: Array, places: list[int], role: str, complaint: str) -> None:
        if wrong.any():
            row, column = np.unravel_index(np.argmax(wrong), wrong.shape)
            raise InputError(
                f"{role}: column {self.columns.names[places[column]]!r} {complaint} in row {row}"
            )

    def _feature_places(self) -> list[int]:
        columns, model = self.columns, self.model
        taken = {place for places in self.roles.values() for place in places}
        taken |= {*columns.find_all(self.request.ignore, "ignore")}
        if model and model.feature_names:
            places = [columns.find(name, "features") for name in model.feature_names]
            if len(set(places)) < len(places):
                raise InputError("features: two of the model's match one column of the data")
            return places
        if model and model.num_feature <= len(columns.names):
            numbered = [f"f{feature}" for feature in range(model.num_feature)]
            if all(name in columns for name in numbered):
                return columns.find_all(numbered, "features")
        rest = [place for place, name in enumerate(columns.names) if name.strip() not in INDEX_NAMES]
        rest = [place for place in rest if place not in taken]
        if not rest:
            raise InputError("data: no column is left to be a feature")
        if model and len(rest) != model.num_feature:
            raise InputError(
                f"data: the model has {model.num_feature} features without names, and the table {len(rest)}: "
                f"{listed([columns.names[place] for place in rest])}; --ignore leaves a column out"
            )
        self.by_position = model is not None
        return rest

    def _categorical(self) -> set[int]:
        types = self.model.feature_types if self.model else self.request.feature_types
        declared = {feature for feature, kind in enumerate(types or []) if kind == "c"}
        if self.model:
            return declared | {*self.model.category_names}
        places = self.table.holding_words(self.features)
        places |= {*self.columns.find_all(self.request.categorical, "categorical")}
        return declared | {feature for feature, place in enumerate(self.features) if place in places}

    def _coded_features(self) -> dict[int, Column]:
        """By place, the features whose cells are names, and not numbers or codes to be taken as they are."""
        saved = self.model.category_names if self.model else {}
        unsaved = [
            place for at, place in enumerate(self.features) if self.types[at] == "c" and at not in saved
        ]
        named = set(unsaved) if self._may_come_from_frame() else self.table.holding_words(unsaved)
        return {
            place: Column(name, feature, saved.get(feature, []), self.table.has_codes(place))
            for feature, (place, name) in enumerate(zip(self.features, self.names, strict=True))
            if feature in saved or name in self.coder.given or place in named
        }

    def _may_come_from_frame(self) -> bool:
        """If a model without category names was trained on a frame, the 1 in a column need not be code 1."""
        if not self.model or not self.coder.release:
            return True
        # A frame gives feature names, and never the type "q".
        is_like_frame = self.model.feature_names and "q" not in (self.model.feature_types or [])
        return bool(is_like_frame) and Quirk.NO_RECODING in self.coder.release

    def _coded_labels(self) -> dict[int, Column]:
        places = (
            self.roles.get("label", []) if self.request.objective.startswith(("multi:", "binary:")) else []
        )
        words, names = self.table.holding_words(places), self.columns.names
        return {at: Column(names[at]) for at in places if at in words or names[at] in self.coder.given}

    def _spelling_of_missing(self, column: Column, gappy: list[int]) -> Callable[[str], bool]:
        """NA is a name, unless the file's numbers use it for a gap and this column has no empty cell."""
        table = self.table
        if not isinstance(table, TableFile) or not table.is_text or "" in column.cells.categories:
            return lambda word: False
        return lambda word: table.holds(word, gappy)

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

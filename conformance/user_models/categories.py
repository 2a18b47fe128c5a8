"""Which code each category had when the model was trained."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conformance.user_models.names import MISSING, listed, tidy
from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.frames import kept_names, name_bytes
from refimpl.releases import Quirk, Release

NAMES_IN_ORDER = "give --categories a JSON object with each column's names in the order of their codes"
HOW_TO_NAME = f"{NAMES_IN_ORDER}, or the training table if the codes followed the sorted names"


@dataclass
class Column:
    """A column of categories, and what the model says about it."""

    name: str
    feature: int | None = None  # None for a label
    saved: list[Any] = field(default_factory=list)  # the names in the model file
    has_codes: bool = False  # it came from a data frame with codes of its own
    cells: Any = None  # a pandas Categorical, once the table is read
    is_missing: Callable[[str], bool] = lambda word: False  # whether a word such as NA stands for no value


class Coder:
    """Codes come from the model's names, else from those that the user gives. Anything else is a guess."""

    def __init__(self, release: Release | None, given: Mapping[str, Sequence[Any]], may_guess: bool) -> None:
        """There is no `release` if there is no model yet, and so nothing to get wrong."""
        self.release, self.given, self.may_guess = release, given, may_guess
        self.guessed: dict[str, int | None] = {}  # column -> feature, where codes follow the sorted names
        self.trusted: list[str] = []  # columns that kept a data frame's codes
        self.names: dict[str, list[Any]] = {}

    def codes(self, column: Column) -> Array:
        names = self.names[column.name] = self._training_names(column)
        by_name = {_key(name): code for code, name in enumerate(names)}
        by_name |= {name: code for code, name in enumerate(names)}
        numbered = not any(isinstance(name, str) for name in names)
        cells = column.cells.remove_unused_categories()
        table = np.full(len(cells.categories) + 1, np.nan, f32)  # the last entry is for code -1, no value
        for place, name in enumerate(cells.categories.tolist()):
            code = by_name.get(name, by_name.get(_whole(name) if numbered else _key(str(name))))
            if code is None and not (isinstance(name, str) and name.strip() in MISSING):
                raise InputError(
                    f"data: {name!r:.60} in column {column.name!r}, row {np.argmax(cells.codes == place)}, "
                    f"is not one of the categories of training: {listed(names)}"
                )
            table[place] = np.nan if code is None else code
        return table[cells.codes]

    def _training_names(self, column: Column) -> list[Any]:
        if column.saved and not self._is_garbled(column.saved):
            return column.saved
        if column.name in self.given:
            return self._checked(column, list(self.given[column.name]))
        if column.has_codes:
            names = self._checked(column, column.cells.categories.tolist())
            self.trusted += [] if column.saved else [column.name]
            return names
        names = sorted_names(column)
        if not self.release:  # names that look alike are one category
            names = list({_key(name): name for name in names}.values())
            names.sort(key=_key)
        elif column.saved and self._saves_as(names, column.saved):
            if _is_only_order(names):
                return names
        elif column.saved:
            raise InputError(f"categories: {self._lack(column)}; {HOW_TO_NAME}")
        if column.feature is not None and names == list(range(len(names))):
            return names  # as names or as codes, these numbers mean the same
        if not self.may_guess:
            raise InputError(f"categories: {self._lack(column)}; {HOW_TO_NAME}")
        self.guessed[column.name] = column.feature
        return names

    def _checked(self, column: Column, names: list[Any]) -> list[Any]:
        if column.saved and not self._saves_as(names, column.saved):
            raise InputError(
                f"categories: those of {column.name!r} do not fit what the model has kept of them"
            )
        return names

    def _lack(self, column: Column) -> str:
        if column.saved:
            return f"xgboost {self.release} garbled the names of {column.name!r}, as they are not all ASCII"
        return f"the model does not hold the names of the categories of {column.name!r}"

    def _is_garbled(self, saved: list[Any]) -> bool:
        truncates = self.release is not None and Quirk.CATEGORY_NAMES_TRUNCATED in self.release
        return truncates and not all(str(name).isascii() for name in saved)

    def _saves_as(self, names: list[Any], saved: list[Any]) -> bool:
        assert self.release
        return saved in (names, kept_names({0: names}, self.release)[0])


def sorted_names(column: Column) -> list[Any]:
    """The categories that pandas would make of the column: its distinct values, in ascending order."""
    names = column.cells.remove_unused_categories().categories.tolist()
    words = [name for name in names if not (isinstance(name, str) and name.strip() in MISSING)]
    numbers = [_whole(name) for name in words]
    if None not in numbers:
        return sorted(set(numbers))
    doubtful = [
        name for name in names if name not in words and name.strip() and not column.is_missing(name.strip())
    ]
    return sorted({str(name) for name in words + doubtful})


def _is_only_order(names: list[str]) -> bool:
    """Whether a garbled file pins the order. It keeps each name's length, and as many bytes as all have letters."""
    kept = sum(map(len, names))
    ends = np.cumsum([len(name_bytes(name)) for name in names])
    damaged = [len(name) for name, end in zip(names, ends, strict=True) if end > kept]
    return len(set(damaged)) == len(damaged)


def _key(name: Any) -> Any:
    return tidy(name) if isinstance(name, str) else name


def _whole(name: Any) -> int | None:
    """A whole number, also as pandas writes it in a column that has gaps: 3.0."""
    match = re.fullmatch(r"([-+]?\d{1,19})([.,]0*)?", str(name).strip())
    return int(match[1]) if match else None

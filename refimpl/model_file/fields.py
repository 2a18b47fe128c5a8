"""Checked access to an untrusted document. Every error names the field."""

import re
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from refimpl.arrays import Array
from refimpl.errors import InputError

INT32_MAX = 2**31 - 1
# The file's tag for each type of whole number that can name a category.
NAME_TYPES = dict(enumerate(map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]), start=9))
KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


@dataclass
class Field:
    value: Any
    path: str = ""

    def require(self, holds: Any, complaint: str) -> None:
        if not holds:
            raise InputError(f"model: {self.path or 'the document'} {complaint}")

    def of(self, kind: type) -> Any:
        if not isinstance(self.value, kind):
            self.require(False, f"is not {KINDS[kind]}")
        return self.value

    def __contains__(self, key: str) -> bool:
        return key in self.of(dict)

    def __getitem__(self, key: str) -> "Field":
        found = self.get(key, None)
        found.require(key in self.value, "is missing")
        return found

    def get(self, key: str, default: Any) -> "Field":
        return Field(self.of(dict).get(key, default), f"{self.path}.{key}" if self.path else key)

    def items(self, *lengths: int) -> list["Field"]:
        self._require_length(len(self.of(list)), lengths)
        return [Field(item, f"{self.path}[{index}]") for index, item in enumerate(self.value)]

    def count(self, low: int = 0, high: int = INT32_MAX) -> int:
        """A whole number, which files hold as text."""
        digits = isinstance(self.value, str | int) and re.fullmatch(r"[0-9]{1,18}", str(self.value))
        self.require(digits and low <= int(self.value) <= high, f"is not a whole number from {low} to {high}")
        return int(self.value)

    def integers(self, *lengths: int, low: int = 0, high: int = INT32_MAX) -> Array:
        values = self._array("q", "whole numbers", lengths)
        if len(values) and not low <= values[values.argmin()] <= values[values.argmax()] <= high:
            self.require(False, f"has an entry outside {low} to {high}")
        return values

    def floats(self, *lengths: int) -> Array:
        return self._array("f", "numbers", lengths)

    def _array(self, code: str, what: str, lengths: tuple[int, ...]) -> Array:
        """struct checks each item's type and range, which NumPy would not."""
        items = self.value if isinstance(self.value, bytes) else self.of(list)
        self._require_length(len(items), lengths)
        values = np.empty(len(items), code)
        try:
            struct.pack_into(f"={len(items)}{code}", values.data, 0, *items)
        except (struct.error, OverflowError):
            self.require(False, f"is not a list of {what} of a size that xgboost can hold")
        return values

    def _require_length(self, length: int, allowed: tuple[int, ...]) -> None:
        if allowed and length not in allowed:
            self.require(False, f"has {length} entries, not {allowed[0]}")

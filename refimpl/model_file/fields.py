"""Checked access to an untrusted document. Every error names the field."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.errors import InputError

INT32_MAX = 2**31 - 1
KINDS = {dict: "an object", list: "a list", str: "a string"}


@dataclass
class Field:
    value: Any
    path: str = ""

    def require(self, holds: Any, complaint: str) -> None:
        if not holds:
            raise InputError(f"model: {self.path or 'the document'} {complaint}")

    def of(self, kind: type) -> Any:
        self.require(isinstance(self.value, kind), f"is not {KINDS[kind]}")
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
        values = self._array("biu", lengths)
        within = not len(values) or (low <= int(values.min()) and int(values.max()) <= high)
        self.require(within, f"has an entry outside {low} to {high}")
        return values.astype(np.intp)

    def floats(self, *lengths: int) -> Array:
        with np.errstate(over="ignore"):
            return self._array("iuf", lengths).astype(f32)

    def _array(self, kinds: str, lengths: tuple[int, ...]) -> Array:
        items = list(self.value) if isinstance(self.value, bytes) else self.of(list)
        self._require_length(len(items), lengths)
        self.require({*map(type, items)} <= {bool, int, float}, "is not a list of numbers")
        values = np.array(items)
        self.require(not items or values.dtype.kind in kinds, "holds a number of the wrong kind")
        return values

    def _require_length(self, length: int, allowed: tuple[int, ...]) -> None:
        if allowed and length not in allowed:
            self.require(False, f"has {length} entries, not {allowed[0]}")

"""Matching the names of columns and categories."""

import difflib
import unicodedata
from collections.abc import Sequence

from refimpl.errors import InputError

# How pandas, R, databases and spreadsheets write a missing value. A category may also have such a name.
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", r"\N"})
_MOST_LISTED = 12


def tidy(name: str) -> str:
    """Without what cannot be seen: spaces around it, and the way its accents are composed."""
    return unicodedata.normalize("NFC", name.strip())


def loose(name: str) -> str:
    return tidy(name).casefold()


class Columns:
    """The columns of a table. A name matches exactly or, failing that, whatever its case and outer spaces."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._exact.setdefault(name, []).append(place)
            self._loose.setdefault(loose(name), []).append(place)

    def __contains__(self, name: str) -> bool:
        return loose(name) in self._loose

    def find(self, name: str, role: str) -> int:
        places = self._exact.get(name) or self._loose.get(loose(name), [])
        if len(places) > 1:
            raise InputError(f"{role}: the data has {len(places)} columns called {name!r}")
        if not places:
            similar = difflib.get_close_matches(name, self.names, n=1)
            hint = f"did you mean {similar[0]!r}?" if similar else f"it has {listed(self.names)}"
            raise InputError(f"{role}: the data has no column called {name!r}; {hint}")
        return places[0]

    def find_all(self, names: str | Sequence[str], role: str) -> list[int]:
        """A name that is not a column's may be several names with commas between them."""
        given = [names] if isinstance(names, str) else names
        return [
            self.find(part, role) for name in given for part in ([name] if name in self else name.split(","))
        ]


def listed(names: Sequence[object]) -> str:
    rest = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(f"{name!r:.60}" for name in names[:_MOST_LISTED]) + rest

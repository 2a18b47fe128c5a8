"""What the user says about the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conformance.results import Json
from conformance.user_models.parameters import Setup

ROLES = ("label", "weight", "group", "qid", "base_margin", "label_lower_bound", "label_upper_bound")
QUERY_ROLES = ("group", "qid")


@dataclass
class Request:
    """Each of `ROLES` is an array as for a DMatrix, or the name of a column, or several names."""

    label: Any = None  # for survival:aft, the lower and the upper bound
    weight: Any = None
    group: Any = None  # the size of each query; a column holds the query of each row
    qid: Any = None
    base_margin: Any = None
    label_lower_bound: Any = None
    label_upper_bound: Any = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()  # where there is no model to say so
    categories: Any = None  # column -> names in code order; or a JSON file of that; or the training table
    missing: float | None = None
    encoding: str | None = None
    feature_weights: Any = None
    feature_types: Sequence[str] | None = None
    objective: str = ""

    @classmethod
    def for_training(cls, label: Any, setup: Setup, params: Json, reading: Json) -> "Request":
        """What the user says in `reading` comes before what a wrapper's parameters say about the data."""
        implied = {name: getattr(setup, name) for name in ("missing", "feature_weights", "feature_types")}
        given = {name: value for name, value in reading.items() if value is not None}
        return cls(label, objective=str(params.get("objective", "")), **implied | given)

    def roles(self) -> dict[str, Any]:
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}

    def named(self) -> dict[str, list[str]]:
        """The roles that are given as names of columns."""
        lists = {role: [given] if isinstance(given, str) else given for role, given in self.roles().items()}
        return {
            role: list(names)
            for role, names in lists.items()
            if isinstance(names, list | tuple) and names and all(isinstance(name, str) for name in names)
        }

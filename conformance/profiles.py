"""How hard the suite looks."""

from typing import NamedTuple


class Profile(NamedTuple):
    examples: int  # for each property
    shrinking_seconds: int  # for each property that fails


PROFILES = {"quick": Profile(10, 3), "ci": Profile(40, 15), "deep": Profile(200, 60)}

"""A data frame, read as `TableFile` reads a file."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from conformance.user_models.names import Columns
from refimpl.arrays import Array
from refimpl.frames import read_frame


class TableFrame:
    is_text = False

    def __init__(self, frame: Any) -> None:
        self._frame = frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
        self.columns = Columns(read_frame(pd.DataFrame(columns=frame.columns, dtype=float))[1])

    def read(self, numbers: Sequence[int], texts: Sequence[int]) -> tuple[dict[int, Array], dict[int, Any]]:
        """A categorical column among `numbers` gives its values, and not its codes."""
        chosen = self._frame.iloc[:, list(numbers)]
        plain = {name: object for name, kind in chosen.dtypes.items() if kind.name == "category"}
        values = read_frame(chosen.astype(plain).infer_objects() if plain else chosen)[0]
        words = {place: pd.Categorical(self._frame.iloc[:, place]) for place in texts}
        return dict(zip(numbers, values.T, strict=True)), words

    def holding_words(self, places: Sequence[int]) -> set[int]:
        return {place for place in places if self._frame.dtypes.iloc[place].kind == "O"}

    def has_codes(self, place: int) -> bool:
        return self._frame.dtypes.iloc[place].name == "category"

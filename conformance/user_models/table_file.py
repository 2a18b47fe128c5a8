"""CSV, TSV and Parquet files, read by DuckDB. It may open the one file, and neither extensions nor URLs."""

import glob
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from conformance.user_models.header import HEAD_BYTES, Header, find_header, unicode_encoding
from conformance.user_models.names import MISSING, Columns
from refimpl.arrays import Array
from refimpl.errors import InputError

MAX_BYTES = 2**34
MAX_CELLS = 2**32
MAX_COLUMNS = 20_000
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}
EXACT_TYPES = re.compile(r"FLOAT|DOUBLE|BOOLEAN|U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?")
# Text becomes the nearest float64 and then float32, as on its way through pandas or NumPy into xgboost.
# The result is NULL for a cell that is neither a number nor missing.
MACROS = f"""
CREATE MACRO word(cell) AS CASE
    WHEN cell IS NULL OR list_contains({sorted(MISSING)}, trim(cell)) OR cell = '\\N' THEN 'nan'::DOUBLE
    WHEN lower(trim(cell)) = 'true' THEN 1 WHEN lower(trim(cell)) = 'false' THEN 0 END;
CREATE MACRO with_point(cell) AS try_cast(coalesce(try_cast(cell AS DOUBLE), word(cell)) AS FLOAT);
CREATE MACRO with_comma(cell) AS with_point(translate(cell, ',.', '.?'));
CREATE MACRO typed(cell) AS try_cast(coalesce(cell::DOUBLE, 'nan'::DOUBLE) AS FLOAT);
"""
DECIMAL_COMMA, THOUSANDS = r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*", r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*"
# Numbers however they are dressed, and dates: cells that are not names.
NUMBER_LIKE = re.compile(
    r"[-+−(]*[$€£]?[.,]?\d[\W\d]*(e[-+]?\d+)?|[-+]?\d+([.,]\d+\s*|\s+)[^\W\d]{1,4}|[-+]?inf(inity)?|true|false",
    re.IGNORECASE,
)
SAMPLE_CELLS = 200_000


class NotANumber(InputError):
    pass


class _Untidy(Exception):
    """The file may only have several kinds of line end, or lines of spaces."""


class TableFile:
    """Columns are asked for by their place. Use it in a `with` block."""

    def __init__(self, path: Path, expected: Collection[str] = (), encoding: str | None = None) -> None:
        """`expected` names help to tell the header from titles above it."""
        self.path, self._cleanup = path, ExitStack()
        self._header: Header | None = None
        self._typed: set[int] = set()
        self._source = path.absolute()
        try:
            with self._explained():
                self.columns = Columns(self._open(expected, encoding))
        except BaseException:
            self._cleanup.close()
            raise

    def __enter__(self) -> "TableFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def is_text(self) -> bool:
        return self._header is not None

    def read(self, numbers: Sequence[int], texts: Sequence[int]) -> tuple[dict[int, Array], dict[int, Any]]:
        """float32 for `numbers`, with NaN where missing; a pandas Categorical of strings for `texts`."""
        for macro in ("with_point", "with_comma"):
            cells = [
                f"{'typed' if place in self._typed else macro}({self._cell(place)})" for place in numbers
            ]
            cells += [f"c{place}::VARCHAR" for place in texts]
            found = self._select(cells)
            bad = next((index for index in range(len(numbers)) if np.ma.is_masked(found[index])), None)
            if bad is None:
                words = (pd.Categorical(np.ma.filled(each, "")) for each in found[len(numbers) :])
                return dict(zip(numbers, found, strict=False)), dict(zip(texts, words, strict=True))
            if macro == "with_comma" or not self._has_decimal_commas(numbers):
                break
        assert bad is not None
        raise self._not_a_number(numbers[bad], int(np.argmax(np.ma.getmaskarray(found[bad]))))

    def holding_words(self, places: Sequence[int]) -> set[int]:
        """Those of `places` in which most cells are words. A few words among numbers are an error instead."""
        untyped = [place for place in places if place not in self._typed]
        if not untyped:
            return set()
        rows = f"LIMIT {max(100, SAMPLE_CELLS // len(untyped))}"
        sample = self._select([f"coalesce(trim(c{place}::VARCHAR), '')" for place in untyped], rows)
        filled = ([cell for cell in column if cell not in MISSING] for column in sample)
        votes = (sum(-1 if NUMBER_LIKE.fullmatch(cell) else 1 for cell in column) for column in filled)
        return {place for place, vote in zip(untyped, votes, strict=True) if vote > 0}

    def has_codes(self, place: int) -> bool:
        return False

    def holds(self, word: str, places: Sequence[int]) -> bool:
        if not places:
            return False
        cells = ", ".join(f"trim(c{place}::VARCHAR)" for place in places)
        return len(self._select(["1"], f"WHERE list_contains([{cells}], $word) LIMIT 1", word=word)[0]) > 0

    def _open(self, expected: Collection[str], encoding: str | None) -> list[str]:
        if not self.path.is_file():
            raise InputError(
                f"data: {self.path} {'is not a regular file' if self.path.exists() else 'does not exist'}"
            )
        if self.path.stat().st_size > MAX_BYTES:
            raise InputError(f"data: {self.path} is larger than the limit of {MAX_BYTES >> 30} GiB")
        with self.path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        if not is_parquet:
            if (encoding := encoding or unicode_encoding(self.path)) != "utf-8":
                self._rewrite(encoding)
            self._header = find_header(self._source, expected)
        self._connect()
        names = self._header.names if self._header else self._parquet_names()
        if len(names) > MAX_COLUMNS:
            raise InputError(f"data: {self.path} has more than the limit of {MAX_COLUMNS:,} columns")
        self._width = len(names)
        return names

    def _rewrite(self, encoding: str) -> None:
        """Go on with a private copy as DuckDB needs it: UTF-8, one kind of line end, no lines of spaces."""
        copy = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()), "table.csv")
        with (
            self._source.open(encoding=encoding) as text,
            copy.open("w", encoding="utf-8", newline="") as file,
        ):
            file.writelines(line if line.strip() else "\n" for line in text)
        self._source = copy

    def _connect(self) -> None:
        self._literal = glob.escape(str(self._source))
        self._database = self._cleanup.enter_context(duckdb.connect(config=SETTINGS))
        self._database.execute("SET allowed_paths = ?", [[str(self._source), self._literal]])
        self._database.execute("SET enable_external_access = false; SET enable_progress_bar = false")
        # This search takes time quadratic in the number of columns.
        self._database.execute("SET disabled_optimizers = 'common_subexpressions'")
        self._database.execute(MACROS)

    def _parquet_names(self) -> list[str]:
        def query(sql: str) -> list[Any]:
            return self._database.execute(sql, [self._literal]).fetchall()

        columns = query("DESCRIBE FROM read_parquet(?, hive_partitioning = false)")
        if query("SELECT num_rows FROM parquet_file_metadata(?)")[0][0] * len(columns) > MAX_CELLS:
            raise InputError(f"data: {self.path} has more than the limit of {MAX_CELLS:,} cells")
        self._typed = {place for place, column in enumerate(columns) if EXACT_TYPES.fullmatch(column[1])}
        # DuckDB renames columns that differ only in case. The schema has the true names, nested ones too.
        schema = query("SELECT name FROM parquet_schema(?)")[1:]
        return [column[0] for column in (schema if len(schema) == len(columns) else columns)]

    def _cell(self, place: int) -> str:
        return f"c{place}" if self.is_text or place in self._typed else f"c{place}::VARCHAR"

    def _select(self, cells: list[str], rest: str = "", **values: Any) -> list[Array]:
        """One array for each expression in `cells`."""
        names = [f"c{place}" for place in range(self._width)]
        table = f"read_parquet($file, hive_partitioning = false) AS t({', '.join(names)})"
        if self._header:
            table = f"""read_csv($file, columns = {dict.fromkeys(names, "VARCHAR")}, auto_detect = false,
                header = true, skip = {self._header.rows_above}, delim = '{self._header.separator}', quote = '"',
                escape = '"', compression = 'none', hive_partitioning = false, max_line_size = {HEAD_BYTES})"""
        query = f"SELECT {', '.join(f'{cell} AS r{at}' for at, cell in enumerate(cells))} FROM {table} {rest}"
        try:
            with self._explained():
                found = self._database.execute(query, values | {"file": self._literal})
                return list(found.fetchnumpy().values())
        except _Untidy:
            with self._explained():
                self._rewrite("utf-8")
                self._connect()
            return self._select(cells, rest, **values)

    def _has_decimal_commas(self, places: Sequence[int]) -> bool:
        """Whether some cell has a comma that cannot be one between thousands."""
        cells = ", ".join(f"c{place}::VARCHAR" for place in places)
        proof = "lambda cell: regexp_full_match(cell, $comma) AND NOT regexp_full_match(cell, $thousands)"
        where = f"WHERE len(list_filter([{cells}], {proof})) > 0 LIMIT 1"
        return len(self._select(["1"], where, comma=DECIMAL_COMMA, thousands=THOUSANDS)[0]) > 0

    def _not_a_number(self, place: int, row: int) -> InputError:
        cell = self._select([f"c{place}::VARCHAR"], f"LIMIT 1 OFFSET {row}")[0][0]
        if re.fullmatch(r"[-+\d., '\u00a0\u202f]*\d", cell.strip()) and cell.count("-") < 2:
            why = "is ambiguous; write numbers with one kind of decimal mark and no thousands separators"
        else:
            why = "is not a plain number within the range of float32; leave a missing value empty"
        return NotANumber(f"data: {cell!r:.60} in column {self.columns.names[place]!r}, row {row}, {why}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        not_unicode = "is not UTF-8; save it as UTF-8, or name its encoding, as in --encoding cp1252"
        try:
            yield
        except UnicodeError:
            raise InputError(f"data: {self.path} {not_unicode}") from None
        except OSError as error:
            raise InputError(f"data: cannot read {self.path}: {error.strerror}") from None
        except LookupError as error:
            raise InputError(f"encoding: {error}") from None
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except duckdb.Error as error:
            text = str(error)
            untidy = re.search(r"reached an invalid state|Original Line: \s*\nExpected", text)
            if untidy and self._source == self.path.absolute():
                raise _Untidy from None
            line = re.search(r"CSV Error on Line: (\d+)", text)
            if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
                more = "more" if int(counts[2]) > int(counts[1]) else "fewer"
                reason = f"has {more} cells than the header's {counts[1]}"
            elif "unterminated quote" in text:
                reason = "has a quote that is not closed at the end of its cell"
            elif "Maximum line size" in text:
                reason = f"is longer than the limit of {HEAD_BYTES >> 20} MiB"
            else:
                reason = (
                    not_unicode if "Invalid unicode" in text else f"cannot be read: {text.splitlines()[0]}"
                )
            raise InputError(f"data: {self.path}{f', line {line[1]},' if line else ''} {reason}") from None

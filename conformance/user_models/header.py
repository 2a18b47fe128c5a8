"""Where the header of a text table is, and what separates its cells."""

import codecs
import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from conformance.user_models.names import MISSING, loose
from refimpl.errors import InputError

SEPARATORS = ",\t;|"
HEAD_BYTES = 2**21  # also the longest line
MOST_TITLE_ROWS = 50
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
FOREIGN = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a spreadsheet or an archive; save the table as CSV",
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed; unpack it first",
    rb"\x80[\x02-\x05]": "a pickle, which is never opened; save the table as CSV or Parquet",
}


@dataclass
class Header:
    names: list[str]
    separator: str
    rows_above: int


def unicode_encoding(path: Path) -> str:
    """UTF-16 if the file's byte-order mark says so, and otherwise UTF-8."""
    with path.open("rb") as file:
        start = file.read(8)
    for signature, what in FOREIGN.items():
        if re.match(signature, start):
            raise InputError(f"data: {path} is {what}")
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def find_header(path: Path, expected: Collection[str]) -> Header:
    """The first row with the most of the `expected` names, and then with the most words. Titles have fewer."""
    with path.open("rb") as file:
        head = codecs.getincrementaldecoder("utf-8-sig")().decode(file.read(HEAD_BYTES))
    wanted = {loose(name) for name in expected}

    def merit(header: Header) -> tuple[int, ...]:
        cells = {loose(name) for name in header.names}
        words = [name for name in header.names if name.strip() not in MISSING and not _is_number(name)]
        return len(cells & wanted), len(header.names) > 1, len(words), len(header.names)

    candidates = [each for separator in SEPARATORS for each in _first_rows(head, separator)]
    if not candidates:
        raise InputError(f"data: {path} is empty")
    header = max(candidates, key=merit)
    numbers = [name.strip() for name in header.names if _is_number(name)]
    if not merit(header)[0] and numbers not in ([], [*map(str, range(max(len(numbers), 2)))]):
        raise InputError(f"data: {path} has no header; its first row must name the columns")
    return header


def _first_rows(head: str, separator: str) -> list[Header]:
    rows = csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)
    found = []
    try:
        for above, cells in enumerate(islice(rows, MOST_TITLE_ROWS + 1)):
            if any(map(str.strip, cells)):
                found.append(Header(cells, separator, above))
    except csv.Error:
        pass  # under the wrong separator a whole line is one cell, which may be too long
    return found


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip()))

"""A user's small JSON files."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from refimpl.errors import InputError

MAX_BYTES = 2**24


def read_json(path: Path, role: str) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{role}: cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{role}: {path} is larger than the limit of {MAX_BYTES >> 20} MiB")
    return parse_json(content, f"{role}: {path}")


def parse_json(content: str | bytes, source: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
            raise InputError(f"{source} gives {repeated[0]!r:.60} twice")
        return dict(pairs)

    try:
        return json.loads(content, object_pairs_hook=without_repeats)
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{source} is nested too deeply") from None
    except UnicodeError:
        raise InputError(f"{source} is not Unicode text; save it as UTF-8") from None
    except ValueError as error:
        raise InputError(f"{source} is not JSON, which has double quotes and no comments: {error}") from None

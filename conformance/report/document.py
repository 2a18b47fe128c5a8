"""`results.json`: strict JSON, with the format first and an end marker last."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from conformance.results import FORMAT, Results
from refimpl.errors import InputError


def to_json(results: Results) -> str:
    document = {"format": FORMAT, **_plain(asdict(results)), "complete": True}
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def from_json(text: str | bytes, source: str = "results") -> Results:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: is cut short, or is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{source}: is not a results file of format {FORMAT}")
    if document.get("complete") is not True:
        raise InputError(f"{source}: is cut short: it has no end marker")
    try:
        return TypeAdapter(Results).validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{source}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def read_results(path: Path | str) -> Results:
    try:
        return from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so they are written as the strings "NaN", "Infinity" and "-Infinity"."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value

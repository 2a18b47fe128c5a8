"""A program that shows one discrepancy, and needs only xgboost and NumPy."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.compare import Difference, is_model
from conformance.probes import Probe, probe_source

LARGEST = 200_000  # characters of input; a longer program would be of no use to a reader
IMPORTS = "import json\nfrom math import inf, nan\n\nimport numpy as np\nimport xgboost\n"


def reproducer(
    probe: Probe,
    inputs: dict[str, Any],
    observed: dict[str, Any],
    difference: Difference | None,
    note: str,
    answers: Sequence[str] = (),
) -> str | None:
    """It fails where the discrepancy shows. Without a `difference`, the call fails or lacks one of `answers`."""
    arguments = "".join(f"    {name}={_literal(value)},\n" for name, value in inputs.items())
    if len(arguments) > LARGEST:
        return None
    definitions = probe_source(probe).split("\n")
    body = "\n".join(line for line in definitions if line not in IMPORTS.split("\n")[:-1] or not line).strip()
    comment = textwrap.fill(" ".join(note.split()), 100, initial_indent="# ", subsequent_indent="# ")
    program = f"{comment}\n{IMPORTS}\n{body}\n\n\nseen = {probe.__name__}(\n    xgboost,\n{arguments})\n"
    if difference:
        return program + _assertion(difference, observed)
    return program + "".join(map(_answered, answers))  # a crash may not come every time


def _answered(name: str) -> str:
    return f"assert {name!r} in seen, seen\n"


def _assertion(difference: Difference, observed: dict[str, Any]) -> str:
    if not difference.path:
        return 'raise AssertionError("expected an error, but the input was accepted")\n'
    name, *keys = difference.path
    if not keys and name not in observed:
        return _answered(str(name))
    in_model = is_model(name, observed.get(str(name)))
    value = f"json.loads(seen[{name!r}])" if in_model else f"seen[{name!r}]"
    for position, key in enumerate(keys, 1):
        if position == len(keys) and key in ("len", "shape"):
            value = f"len({value})" if key == "len" else f"list(np.shape({value}))"
        elif position == len(keys) and isinstance(key, str):
            value += f".get({key!r}, 'absent')"
        else:
            value = (
                f"json.loads({value})[{key}]" if "base_score" in keys[: position - 1] else f"{value}[{key!r}]"
            )
    expected = _literal(difference.expected)
    if isinstance(difference.expected, float):
        value = f"float(np.float32({value}))" if in_model else value
        test = f"np.isclose(observed, expected, rtol=0, atol={difference.bound or 0!r}, equal_nan=True)"
    else:
        test = "str(observed) == str(expected)"
    return (
        f'observed = {value}\nexpected = {expected}\nassert {test}, f"{{observed}}, expected {{expected}}"\n'
    )


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        numbers = value.astype(str).astype(float) if value.dtype == np.float32 else value
        shortest = (
            numbers if np.array_equal(numbers.astype(value.dtype), value, value.dtype.kind == "f") else value
        )
        return f"np.array({shortest.tolist()!r}, {value.dtype.str[1:]!r})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_literal, value)) + "]"
    return repr(value.item() if isinstance(value, np.generic) else value)

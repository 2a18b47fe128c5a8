"""How the value of a parameter is read. xgboost passes every value through text, so these do too."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from refimpl.arrays import f32

Reader = Callable[[Any], Any]


def decimal(value: Any) -> np.float32:
    """The float32 that xgboost gets from the text of `value`, which is not always the nearest one.

    It rounds the whole part, the fraction and the power of ten separately: 1.351 is read one step too high.
    """
    match = re.fullmatch(r"([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([+-]?\d+))?", str(value).strip())
    if not match:
        raise ValueError("a finite number")
    sign, whole, fraction, exponent = match.groups("")
    fraction, power = fraction[:19], int(exponent or 0)
    if abs(power) > 38 or len(whole) > 19:
        raise ValueError("within the range of float32")
    magnitude = f32(int(whole or 0)) + f32(float(int(fraction or 0)) / 10.0 ** len(fraction))
    scale = math.prod([f32(1e8)] * (abs(power) // 8) + [f32(10)] * (abs(power) % 8), start=f32(1))
    with np.errstate(over="ignore"):
        magnitude = magnitude / scale if power < 0 else magnitude * scale
    if np.isinf(magnitude):
        raise ValueError("within the range of float32")
    return -magnitude if sign == "-" else magnitude


def number(low: float = -math.inf, high: float = math.inf, parse: Reader = decimal) -> Reader:
    def read(value: Any) -> Any:
        parsed = parse(value)
        if not low <= parsed <= high:
            raise ValueError(f"at least {low}" if high == math.inf else f"between {low} and {high}")
        return parsed

    return read


def whole_number(value: Any) -> int:
    if not re.fullmatch(r"[+-]?\d+", str(value).strip()):
        raise ValueError("a whole number")
    return int(value)


def integer(low: float = -math.inf, high: float = math.inf) -> Reader:
    return number(low, high, whole_number)


def choice(*names: str) -> Reader:
    def read(value: Any) -> str:
        if str(value) not in names:
            raise ValueError("one of " + ", ".join(names))
        return str(value)

    return read


def flag(value: Any) -> bool:
    return choice("0", "1", "false", "true")(str(value).lower()) in ("1", "true")


def nested(value: Any) -> Any:
    """Lists from a sequence, or from its text in round or square brackets."""
    if not isinstance(value, str):
        return value.tolist() if isinstance(value, np.ndarray) else value
    try:
        return json.loads(re.sub(r",\s*]", "]", value.replace("(", "[").replace(")", "]")) or "[]")
    except (json.JSONDecodeError, RecursionError):
        raise ValueError("a list") from None


def several(read_one: Reader) -> Reader:
    """A tuple from a list, or from a single value."""

    def read(value: Any) -> tuple[Any, ...]:
        values = nested(value)
        return tuple(map(read_one, values if isinstance(values, list | tuple) else [values]))

    return read


def nearest(value: Any) -> np.float32:
    """Lists of numbers travel as JSON, whose reader does give the nearest float32."""
    decimal(value)
    return f32(value)


def names(value: Any) -> tuple[str, ...]:
    return tuple(filter(None, value.split(",") if isinstance(value, str) else map(str, value)))

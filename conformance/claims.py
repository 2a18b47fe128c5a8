"""Published claims: each has a fixed input, and the figures that it says the input gives."""

import tomllib
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import numpy as np

from conformance.locations import FIXTURES
from conformance.results import Json
from refimpl.arrays import Array, f32


@dataclass
class Published:
    id: str
    statement: str
    source: str
    probe: str
    inputs: Json
    says: dict[str, list[Decimal]]  # as printed, because the last digit sets the precision

    def holds(self, seen: Json) -> bool:
        return all(_rounds_to(seen.get(name, []), printed) for name, printed in self.says.items())

    def shown(self, seen: Json) -> str:
        figures = {name: ", ".join(f"{value:.6g}" for value in seen[name]) or "none" for name in self.says}
        return "; ".join(f"{name.replace('_', ' ')}: {text}" for name, text in figures.items())


def _rounds_to(values: Array, printed: list[Decimal]) -> bool:
    """Within half a unit of the last digit, and the float32 step by which an exact half may have moved."""
    if len(values) != len(printed):
        return False
    units = np.array([10.0 ** int(each.as_tuple().exponent) for each in printed])
    return bool(np.all(abs(values - np.array(printed, float)) <= units / 2 + np.spacing(abs(f32(values)))))


@cache
def published() -> dict[str, Published]:
    """By "file.table". A file's `common` table gives defaults for its claims, and for their info and params."""
    claims = {}
    for path in sorted((FIXTURES / "claims").glob("*.toml")):
        text = path.read_text("utf-8")
        tables, as_printed = tomllib.loads(text), tomllib.loads(text, parse_float=Decimal)
        common = tables.pop("common")
        for name, own in tables.items():
            id, inputs = f"{path.stem}.{name}", common | own
            for key in {"info", "params"} & common.keys() & own.keys():
                inputs[key] = common[key] | own[key]
            inputs["wanted"] = list(inputs.pop("says"))
            says = {key: _decimals(value) for key, value in as_printed[name]["says"].items()}
            statement, source, probe = (inputs.pop(key) for key in ("statement", "source", "probe"))
            claims[id] = Published(id, statement, source, probe, inputs, says)
    return claims


def _decimals(printed: Decimal | list[Decimal]) -> list[Decimal]:
    return [Decimal(each) for each in (printed if isinstance(printed, list) else [printed])]

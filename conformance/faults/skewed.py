"""A real xgboost that silently gets one parameter wrong. This runs in the subject's process.

The fault acts only where the parameter is given, so a check that leaves it at its default cannot catch it.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from refimpl.params import ALIASES, Params

ONE_PERCENT, ONE, IGNORED = "off by 1%", "off by one", "ignored"
NO_FAULT = {"device", "nthread"}  # one has a single value here, and the other should change nothing


def faults() -> dict[str, str]:
    """For each parameter that the reference models, the smallest fault that its type allows."""

    def fault(kind: Any) -> str:
        return ONE_PERCENT if "float" in str(kind) else ONE if kind in (int, int | None) else IGNORED

    return {each.name: fault(each.type) for each in fields(Params) if each.name not in NO_FAULT}


def skewed(name: str, value: Any) -> Any:
    """None leaves the parameter out. The direction keeps the value valid, since an error would not be silent."""
    if faults()[name] == IGNORED:
        return None
    if faults()[name] == ONE:
        return int(value) + 1
    if isinstance(value, str):
        value = json.loads(value.replace("(", "[").replace(")", "]"))
    if hasattr(value, "__len__"):
        return [skewed(name, each) for each in value]
    return float(value) * (1.01 if name == "tweedie_variance_power" else 0.99)


class Skew:
    def __init__(self) -> None:
        self.parameter: str | None = None
        self.given: set[str] = set()  # every parameter that has passed through
        self.value: Any = None  # the true value of the faulty parameter in the latest booster

    def pairs(self, params: Any, value: Any = None) -> list[tuple[str, Any]]:
        """The arguments of `Booster.set_param`, with the fault."""
        params = {params: value} if isinstance(params, str) else params
        result = []
        for key, each in params.items() if isinstance(params, Mapping) else params:
            name = str(ALIASES.get(key, key))
            self.given.add(name)
            if name == self.parameter and each is not None:
                self.value, each = each, skewed(name, each)
            result.append((key, each))
        return [(key, each) for key, each in result if each is not None]

    def disguised(self, model: bytearray) -> bytearray:
        """A saved model repeats its objective's parameters. They must not be what gives the fault away."""
        head, mark, objective = model.partition(b'"objective":{')
        if self.value is not None:
            true = self.value if isinstance(self.value, str) else json.dumps(self.value, default=float)
            true = {"true": "1", "false": "0"}.get(true, true)
            true = f"[{true}]" if str(self.parameter).endswith("_alpha") and true[0] != "[" else true
            field = f'"{self.parameter}":'
            objective = bytearray(re.sub(f'{field}"[^"]*"'.encode(), f'{field}"{true}"'.encode(), objective))
        return head + mark + objective


def library() -> Any:
    """xgboost, with its `skew` still to be set."""
    import xgboost

    skew, booster = Skew(), xgboost.Booster
    create, set_param, save_raw = booster.__init__, booster.set_param, booster.save_raw

    def create_afresh(self: Any, *arguments: Any, **named: Any) -> None:
        skew.value = None
        create(self, *arguments, **named)

    patches = {
        "__init__": create_afresh,
        "set_param": lambda self, params, value=None: set_param(self, skew.pairs(params, value)),
        "save_raw": lambda self, raw_format="ubj": skew.disguised(save_raw(self, raw_format)),
    }
    for name, patch in patches.items():
        setattr(booster, name, patch)
    vars(xgboost)["skew"] = skew
    return xgboost

"""A subject that only loads a model and scores rows. docs/implementations.md describes the protocol."""

import atexit
import re
import shlex
import shutil
import sys
from collections.abc import Sequence

from conformance import results
from conformance.probes import predictor
from conformance.subjects import WORKER, Crashed, Refused, Subject, Unsupported, open_xgboost
from refimpl.errors import InputError

ADAPTERS = "conformance.implementations.adapters"
BUILT_IN = {"treelite": "Treelite", "onnx": "Onnx"}
TIME_LIMIT = 60  # seconds for one small model


def command_for(name: str) -> list[str]:
    """`name` is a built-in predictor, MODULE:FACTORY, or a command line."""
    if name in BUILT_IN:
        return [sys.executable, WORKER, f"{ADAPTERS}:{BUILT_IN[name]}"]
    if re.fullmatch(r"[\w.]+:[\w.]+", name):
        return [sys.executable, "-P", WORKER, f"{ADAPTERS}:Factory", name]
    try:
        command = shlex.split(name)
    except ValueError as error:
        raise InputError(f"--subject: {name!r} cannot be read as a command: {error}") from None
    if not command or not shutil.which(command[0]):
        known = f"xgboost, reference, {', '.join(BUILT_IN)}, MODULE:FACTORY"
        raise InputError(f"--subject: {name!r} is not one of {known}, or a program that can be run")
    return command


class Predictor(Subject):
    """`source` is the release or interpreter whose xgboost trains the models and gives the right scores."""

    def __init__(self, command: Sequence[str], source: str, time_limit: float = TIME_LIMIT) -> None:
        self.command, self.time_limit, self._process = list(command), time_limit, None
        try:
            described = self.run(predictor.describe)
            if not isinstance(described, dict) or not isinstance(described.get("name"), str):
                raise Refused('its answer to predictor.describe has no "name"')
            self.source = open_xgboost(source)
        except (OSError, Refused, Crashed, Unsupported) as error:
            self.close()
            raise InputError(f"--subject: the predictor does not start: {error}") from None
        except BaseException:
            self.close()
            raise
        atexit.register(self.source.close)  # not in close(), which also follows each crash of the predictor
        self.implementation, self.release = "predictor", self.source.release
        self.name = f"{described['name']} on models of {self.release}"
        self.environment = {"predictor": described["name"]} | self.source.environment

    def describe(self) -> results.Subject:
        return results.Subject(self.name, str(self.release), self.environment)

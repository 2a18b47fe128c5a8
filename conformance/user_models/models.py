"""A user's model: a file, or a live Booster or scikit-learn wrapper. xgboost itself is never imported."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conformance.results import Json
from conformance.user_models.answer import file_hash, memory_hash
from refimpl.errors import InputError
from refimpl.model import Model
from refimpl.model_file import read_model
from refimpl.releases import Release


@dataclass
class UserModel:
    model: Model
    release: Release
    source: Path | bytes
    live: Any = None  # the Booster or the wrapper

    @property
    def wrapper(self) -> Any:
        return self.live if is_wrapper(self.live) else None

    def describe(self) -> Json:
        digest = file_hash(self.source) if isinstance(self.source, Path) else memory_hash([self.source])
        return digest | {"rounds": self.model.num_rounds, "trees": len(self.model.trees)}


def is_wrapper(given: Any) -> bool:
    return hasattr(given, "get_booster") and hasattr(given, "get_params")


def open_model(given: Any) -> UserModel:
    if isinstance(given, str | os.PathLike):
        return UserModel(*read_model(given), Path(given))
    if isinstance(given, bytes | bytearray):
        return UserModel(*read_model(given), bytes(given))
    if is_wrapper(given) and not given.__sklearn_is_fitted__():
        raise InputError("model: the estimator has not been fitted")
    booster = given.get_booster() if is_wrapper(given) else given
    if not hasattr(booster, "save_raw"):
        raise InputError(
            f"model: expected a path, a Booster or xgboost's wrapper, not {type(given).__name__}"
        )
    saved = bytes(booster.save_raw("json"))
    return UserModel(*read_model(saved), saved, given)

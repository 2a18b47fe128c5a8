"""Predictors that are called from Python, in the subject's process. `load` returns a function of the rows."""

import json
import os
import pkgutil
import sys
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from typing import Any

from refimpl.arrays import Array

Scorer = Callable[[Array], Any]


class Factory:
    """The user's own, named as MODULE:FACTORY. The module may lie in the current folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        sys.path.insert(0, os.getcwd())

    def describe(self) -> dict[str, str]:
        if not callable(pkgutil.resolve_name(self.name)):
            raise TypeError(f"{self.name} cannot be called")
        return {"name": self.name}

    def load(self, model: str) -> Scorer:
        return pkgutil.resolve_name(self.name)(model)


class Treelite:
    def describe(self) -> dict[str, str]:
        return _described("treelite", ["treelite"])

    def load(self, model: str) -> Scorer:
        import treelite

        loaded = treelite.frontend.from_xgboost_json(model)

        def scores(rows: Array) -> Array:
            values = treelite.gtil.predict(loaded, rows, nthread=1).reshape(len(rows), -1)
            # It gives probabilities for both multi-class objectives.
            return values.argmax(axis=1) if _objective(model) == "multi:softmax" else values

        return scores


class Onnx:
    """The converter is given a scikit-learn wrapper: of a bare Booster it has to guess the objective."""

    def describe(self) -> dict[str, str]:
        described = _described("onnx", ["onnxmltools", "onnxruntime"])
        if not find_spec("xgboost"):
            raise ImportError("the converter needs xgboost beside it; that comes with the extra [xgboost]")
        return described

    def load(self, model: str) -> Scorer:
        import onnxruntime
        import xgboost
        from onnxmltools.convert import convert_xgboost
        from onnxmltools.convert.common.data_types import FloatTensorType

        objective = _objective(model)
        kinds = {"binary": xgboost.XGBClassifier, "multi": xgboost.XGBClassifier, "rank": xgboost.XGBRanker}
        wrapper = kinds.get(objective.partition(":")[0], xgboost.XGBRegressor)()
        wrapper.load_model(bytearray(model.encode()))
        columns = FloatTensorType([None, wrapper.get_booster().num_features()])
        graph = convert_xgboost(wrapper, initial_types=[("rows", columns)]).SerializeToString()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

        def scores(rows: Array) -> Array:
            first, *probabilities = session.run(None, {"rows": rows})
            if not probabilities or objective in ("binary:hinge", "multi:softmax"):
                return first
            return probabilities[0][:, 1] if objective.startswith("binary:") else probabilities[0]

        return scores


def _objective(model: str) -> str:
    return json.loads(model)["learner"]["objective"]["name"]


def _described(extra: str, packages: list[str]) -> dict[str, str]:
    try:
        return {"name": " with ".join(f"{package} {version(package)}" for package in packages)}
    except PackageNotFoundError as error:
        raise ImportError(f"{error.name} is not installed; it comes with the extra [{extra}]") from None

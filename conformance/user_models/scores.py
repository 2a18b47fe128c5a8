"""What does this model predict?"""

import re
import warnings
from collections.abc import Callable
from typing import Any, TextIO

import numpy as np
import pandas as pd

from conformance.user_models.datasets import read_dataset
from conformance.user_models.models import open_model
from conformance.user_models.names import listed
from conformance.user_models.request import Request
from refimpl.arrays import Array
from refimpl.boosting import Trainer
from refimpl.data import DMatrix
from refimpl.errors import InputError
from refimpl.linear import linear_margin
from refimpl.model import Model
from refimpl.objectives import saved_params
from refimpl.params import parse_params
from refimpl.predict import tree_margin
from refimpl.releases import Release

TREES_PER_STEP = 64  # between two updates of the progress display


def score(model: Any, X: Any, *, margin: bool = False, rounds: int | None = None, **reading: Any) -> Array:
    """What Booster.predict gives: one value for each row, or a row of values where there are several outputs.

    `model` is a path, a Booster or a scikit-learn wrapper. `reading` holds fields of `request.Request`.
    """
    scoring = Scoring(model, X, rounds, **reading)
    for doubt in scoring.doubts:
        warnings.warn(doubt, stacklevel=2)
    scores = scoring.scores(margin)
    return scores[:, 0] if scores.shape[1] == 1 else scores


def predictions(model: Model, release: Release, data: DMatrix) -> Array:
    predictor = Predictor(model, release, data)
    return predictor.transform(predictor.margin(range(len(model.trees))))


class Predictor:
    """A model on data whose categories already have the model's codes."""

    def __init__(self, model: Model, release: Release, data: DMatrix) -> None:
        params = parse_params(saved_params(model.objective) | {"num_class": model.num_class})
        trainer = Trainer(params, release)
        self.model, self.features = model, data.features
        self.objective, self.start = trainer.objective, trainer.start(model, data)

    def margin(self, trees: range, progress: Callable[[int, int], None] | None = None) -> Array:
        model, total = self.model, self.start
        if model.linear is not None:
            return linear_margin(model.linear, self.features, total)
        for first in trees[::TREES_PER_STEP]:
            if progress:
                progress(first, len(trees))
            total = tree_margin(model, self.features, total, trees[first : first + TREES_PER_STEP])
        return total

    @np.errstate(all="ignore")
    def transform(self, margin: Array) -> Array:
        return self.objective.transform(margin)


class Scoring:
    """A user's model and data, read and matched."""

    def __init__(self, model: Any, X: Any, rounds: int | None = None, **reading: Any) -> None:
        trained = open_model(model)
        self.model, self.release = trained.model, trained.release
        if trained.wrapper is not None and reading.get("missing") is None:
            reading["missing"] = trained.wrapper.missing
        self.dataset = read_dataset(X, Request(**reading), trained, training=False)
        self.notes, self.doubts = self.dataset.notes, []
        if trusted := self.dataset.coder.trusted:
            self.doubts.append(
                f"The model holds no category names, so the frame's own codes were used for {listed(trusted)}. "
                "They must be those of training; pass categories= to have them matched by name."
            )
        if not self.release.known:
            self.notes.append(
                f"xgboost {self.release} is not in the table, and is scored as the release before it."
            )
        self.trees = range(self.model.round_starts[self._rounds(rounds, trained.wrapper is not None)])
        self.predictor = Predictor(self.model, self.release, self.dataset.matrix)

    def scores(self, margin: bool, progress: Callable[[int, int], None] | None = None) -> Array:
        total = self.predictor.margin(self.trees, progress)
        return total if margin else self.predictor.transform(total)

    def _rounds(self, asked: int | None, as_wrapper: bool) -> int:
        """A wrapper predicts with its best round, and a Booster with all of them."""
        held, best = self.model.num_rounds, self.model.attributes.get("best_iteration", "")
        if asked is not None and (not 0 < asked <= held or (self.model.linear is not None and asked != held)):
            allowed = f"from 1 to {held}" if self.model.linear is None else f"{held} for this linear model"
            raise InputError(f"rounds: must be {allowed}, not {asked}")
        if (
            asked is None
            and re.fullmatch("[0-9]{1,9}", best)
            and int(best) + 1 < held
            and self.model.linear is None
        ):
            if as_wrapper:
                return int(best) + 1
            self.notes.append(
                f"All {held} rounds were used, as Booster.predict does. "
                f"The scikit-learn wrappers stop at the best one: --rounds {int(best) + 1}."
            )
        return asked or held


def write_scores(scores: Array, margin: bool, file: TextIO) -> None:
    """A header, then each float32 with the fewest digits that give it back."""
    name, outputs = "margin" if margin else "prediction", scores.shape[1]
    header = [name] if outputs == 1 else [f"{name}_{output}" for output in range(outputs)]
    pd.DataFrame(scores, columns=header).to_csv(file, index=False, na_rep="nan", lineterminator="\n")

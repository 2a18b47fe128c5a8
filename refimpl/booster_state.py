"""A booster's state: its parameters, its model, its random engine, and how each of them travels."""

import os
import threading
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from refimpl.arrays import f32
from refimpl.boosting import Trainer
from refimpl.data import DMatrix, feature_texts
from refimpl.errors import InputError
from refimpl.model import Model
from refimpl.model_file import encoded, model_document, read_model, write_file
from refimpl.model_file.reading import Source
from refimpl.objectives import saved_params
from refimpl.params import RawParams, canonical, parse_params
from refimpl.random import Engine
from refimpl.releases import Quirk, Release, release_of


class _Thread(threading.local):
    def __init__(self) -> None:
        self.engine = Engine(0)


_THREAD = _Thread()


class BoosterState:
    def __init__(
        self,
        params: RawParams | None = None,
        cache: Sequence[DMatrix] = (),
        model_file: "Source | BoosterState | None" = None,
        release: str | Release | None = None,
    ) -> None:
        """`release` defaults to that of `model_file`, or else to the newest."""
        self._release_given, self.release = release is not None, release_of(release)
        self._example = cache[0] if cache else None  # gives a model its shape before the first round
        self._given: dict[str, Any] = {}
        self._model: Model | None = None
        self._trainer: Trainer | None = None
        self._engine: Engine | None = None  # None until it is seeded
        self._clip_unset = False  # a Poisson file restores max_delta_step for the hessian, not for the leaves
        if isinstance(model_file, BoosterState):
            self._clip_unset = model_file._clip_unset
            self.release = self.release if self._release_given else model_file.release
            self._given, self._model = dict(model_file._given), deepcopy(model_file._model)
            self._example = self._example or model_file._example
            self._engine = deepcopy(model_file._engine)
        elif model_file is not None:
            self.load_model(model_file)
        self.set_param(params or {})

    @property
    def trainer(self) -> Trainer:
        """Made at first use, which is also when xgboost seeds its engine."""
        if self._trainer is None:
            described = self._model or self._example
            params = parse_params(self._given, described.feature_names if described else None)
            is_seeded = self._engine is not None
            self._engine = self._current_engine()
            if not is_seeded:
                self._engine.seed(params.seed)
            self._trainer = Trainer(params, self.release, self._model, self._engine)
        return self._trainer

    def _current_engine(self) -> Engine:
        return _THREAD.engine if Quirk.SHARED_ENGINE in self.release else self._engine or Engine(0)

    @property
    def model(self) -> Model:
        """Before the first round, a stand-in whose intercept is not yet estimated."""
        if self._model is None and self._example is None:
            raise InputError("model: the booster has been neither trained nor loaded")
        return self._model or Trainer(self.trainer.params, self.release).prepare(self._example, False)  # type: ignore[arg-type]

    def set_param(self, params: RawParams | str, value: Any = None) -> None:
        new = canonical({params: value} if isinstance(params, str) else params)
        if self._model and self._model.trees:
            new.pop("num_parallel_tree", None)  # the first round fixes it
        given, described = self._given | new, self._model or self._example
        if "eval_metric" in new:
            given["eval_metric"] = tuple(
                dict.fromkeys(self._given.get("eval_metric", ()) + new["eval_metric"])
            )
        if new.get("objective") == "count:poisson" and "max_delta_step" not in new:
            given.pop("max_delta_step", None)  # naming the objective again brings back its default
        self._clip_unset &= not new.keys() & {"objective", "max_delta_step"}
        parsed = parse_params(given, described.feature_names if described else None)
        if self._model is not None:
            self._adopt(self._model, new, parsed.booster, parsed.base_score)
        if self._trainer is not None:
            self._trainer.configure(parsed)
        elif self._engine is not None and parsed.seed != int(self._given.get("seed", 0)):
            self._current_engine().seed(parsed.seed)
        self._given = given

    def _adopt(self, model: Model, new: Mapping[str, Any], booster: str, base_score: Any) -> None:
        """Apply to an existing model the parameters that it holds itself."""
        other_dropout = (booster == "dart") != (model.tree_weights is not None)
        if (booster == "gblinear") != (model.linear is not None) or (
            other_dropout and Quirk.DART_IS_A_BOOSTER in self.release and "booster" in new
        ):
            raise InputError(f"booster: the model cannot go on as {booster}")
        if "base_score" in new:
            if len(base_score) not in (1, len(model.base_score)):
                raise InputError(f"base_score: expected {len(model.base_score)} value(s)")
            model.base_score = np.full(len(model.base_score), base_score, f32)
            model.boost_from_average = False
        model.num_parallel_tree = int(new.get("num_parallel_tree", model.num_parallel_tree))

    def load_model(self, fname: Source) -> None:
        """A file holds the objective and its parameters, and no other parameter."""
        model, release = read_model(fname)
        kind = "gblinear" if model.linear is not None else "gbtree" if model.tree_weights is None else "dart"
        given = self._given | canonical(saved_params(model.objective))
        given |= {"booster": kind, "num_class": model.num_class, "num_parallel_tree": model.num_parallel_tree}
        if model.trees and model.trees[0].value.shape[1] > 1:
            given["multi_strategy"] = "multi_output_tree"
        release = self.release if self._release_given else release
        # What only the objective can judge is checked now, not at the first prediction.
        Trainer(parse_params(given, model.feature_names), release, model).objective.start_margin(
            model.base_score
        )
        self._model, self._given, self._trainer, self.release = model, given, None, release
        if {Quirk.LOADING_SKIPS_SEED, Quirk.SHARED_ENGINE} <= release.quirks and not int(
            given.get("seed", 0)
        ):
            self._engine = _THREAD.engine
        self._clip_unset = "max_delta_step" in saved_params(model.objective) and model.linear is None

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        return bytearray(encoded(model_document(self.model, self.release), raw_format))

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """JSON if the name ends in .json, else UBJSON."""
        write_file(fname, bytes(self.save_raw("json" if str(fname).lower().endswith(".json") else "ubj")))

    def reset(self) -> Self:
        """Forget what was kept for the next round, as `train` does when it ends."""
        self._engine, self._trainer = self.trainer.engine, None
        self._example = None if self._model else self._example
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no training rows."""
        return vars(self) | {"_trainer": None, "_example": None}

    def copy(self) -> Self:
        return type(self)(model_file=self)

    __copy__ = copy

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def __getitem__(self, rounds: int | slice) -> Self:
        """A booster with only these rounds. A stop of 0 means the end."""
        model = self.model
        span = rounds if isinstance(rounds, slice) else slice(rounds, rounds + 1)
        first, stop, step = span.start or 0, span.stop or model.num_rounds, span.step or 1
        if model.linear is not None:
            raise InputError("booster: gblinear has no rounds to slice")
        if not 0 <= first < stop <= model.num_rounds or not 0 < step <= stop - first:
            raise IndexError(f"rounds: {rounds} does not fit the model's {model.num_rounds} rounds")
        kept = [range(*model.round_starts[each : each + 2]) for each in range(first, stop, step)]
        trees = [index for each in kept for index in each]
        part = object.__new__(type(self))
        part.__dict__.update(vars(self))
        part._model = replace(
            model,
            trees=[model.trees[index] for index in trees],
            tree_output=[model.tree_output[index] for index in trees],
            round_starts=np.cumsum([0, *map(len, kept)]).tolist(),
            tree_weights=None if model.tree_weights is None else model.tree_weights[trees],
            attributes=copy(model.attributes),
        )
        part.set_attr(best_iteration=None, best_score=None)
        return part.copy()

    @property
    def feature_names(self) -> list[str] | None:
        return self.model.feature_names

    @feature_names.setter
    def feature_names(self, names: Any) -> None:
        self.model.feature_names = names and feature_texts("feature_names", names, self.model.num_feature)

    @property
    def feature_types(self) -> list[str] | None:
        return self.model.feature_types

    @feature_types.setter
    def feature_types(self, types: Any) -> None:
        self.model.feature_types = types and feature_texts("feature_types", types, self.model.num_feature)

    def attributes(self) -> dict[str, str]:
        return dict(self.model.attributes)

    def attr(self, key: str) -> str | None:
        return self.model.attributes.get(key)

    def set_attr(self, **values: Any) -> None:
        """None removes an attribute."""
        model = self._model = self.model
        model.attributes = {
            key: str(value) for key, value in (model.attributes | values).items() if value is not None
        }
        if self._trainer is not None:
            self._trainer.model = model

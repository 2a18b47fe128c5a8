"""One boosting round: margins, gradients, then new trees or a step of the linear model."""

from collections.abc import Callable, Iterator

import numpy as np

from refimpl import dart
from refimpl.arrays import Array, f32
from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.linear import LinearUpdater, linear_intercept, linear_margin
from refimpl.margins import Margins
from refimpl.model import Model, Tree
from refimpl.objectives import make_objective
from refimpl.params import Params
from refimpl.predict import leaf_ids
from refimpl.random import Engine
from refimpl.releases import Quirk, Release
from refimpl.trees.grow import Task
from refimpl.trees.planner import Planner
from refimpl.trees.round import Round

CustomGradient = Callable[[Array], tuple[Array, Array]]
DEFAULT_BASE_SCORE = 0.5
SEED_STRIDE = 127


class Trainer:
    def __init__(
        self, params: Params, release: Release, model: Model | None = None, engine: Engine | None = None
    ) -> None:
        self.params, self.release, self.model = params, release, model
        self.engine = engine or Engine(params.seed)
        self._margins: Margins | None = None
        self._planner: Planner | None = None
        self.linear_updater: LinearUpdater | None = None
        self._to_update: list[Tree] | None = None
        self.objective = make_objective(params, release)
        if model is not None and model.objective["name"] == self.objective.name:
            self.objective.restore(model.objective)

    def configure(self, params: Params) -> None:
        """Go on with other parameters."""
        objective = make_objective(params, self.release)
        if objective.name == self.objective.name:
            objective.restore(self.objective.saved())
        if params.seed != self.params.seed:
            self.engine.seed(params.seed)
        self.params, self.objective, self.linear_updater, self._margins = params, objective, None, None

    def prepare(self, data: DMatrix, estimate_intercept: bool = True) -> Model:
        """The model, which is created with its intercept if there is none yet."""
        if self.model is not None:
            return self.model
        params, outputs = self.params, self.objective.num_outputs(data)
        base_score = np.array(params.base_score or [DEFAULT_BASE_SCORE], f32)
        estimated = not params.base_score if params.boost_from_average is None else params.boost_from_average
        if estimated and estimate_intercept:
            data.check_training()
            self.objective.validate(data)
            base_score = self.objective.intercept(data, self.engine)
        if params.num_class > 1 and outputs not in (1, params.num_class):
            raise InputError(f"num_class: {params.num_class} does not go with {outputs} targets")
        width = 1 if Quirk.SCALAR_INTERCEPT in self.release else max(outputs, params.num_class)
        if len(base_score) not in (1, width):
            raise InputError(f"base_score: expected {width} value(s), got {len(base_score)}")
        self.objective.start_margin(base_score)  # refuses a value outside the link's domain
        self.model = Model(
            self.objective.saved(),
            np.broadcast_to(base_score, width).copy(),
            data.num_col(),
            params.num_class,
            num_target=1 if params.num_class > 1 else outputs,
            boost_from_average=estimated,
            num_parallel_tree=params.num_parallel_tree,
        )
        if params.booster == "gblinear":
            self.model.linear = np.zeros((data.num_col() + 1, self.model.num_outputs), f32)
        return self.model

    def start(self, model: Model, data: DMatrix) -> Array:
        """The margin of each row before any round."""
        shape = data.num_row(), model.num_outputs
        if data.base_margin is None:
            margin = self.objective.start_margin(model.base_score)
            return np.full(
                shape, margin if model.linear is None else linear_intercept(margin, self.release), f32
            )
        if data.base_margin.shape != shape:
            raise InputError(f"base_margin: expected the shape {shape}, got {data.base_margin.shape}")
        return data.base_margin.copy()

    @np.errstate(all="ignore")
    def step(self, data: DMatrix, iteration: int, custom: CustomGradient | None = None) -> None:
        params, model = self.params, self.prepare(data, estimate_intercept=custom is None)
        margins = self._margins_of(model, data, validate=custom is None)
        if custom is None:
            self._reseed(model, iteration)
        weights, dropped = model.tree_weights, None
        if model.linear is not None:
            margin = linear_margin(model.linear, data.features, self.start(model, data))
        elif weights is not None or dart.uses_dropout(params, self.release):
            weights = np.ones(len(model.trees), f32) if weights is None else weights
            dropped = dart.choose_dropped(weights, params, self.release, self.engine)
            margin = margins.weighted(np.where(dropped, 0, weights))
        else:
            margin = margins.current()
        if custom is None:
            g, h = self.objective.gradient(margin, data, iteration, self.engine)
        else:
            g, h = (np.asarray(each, f32).reshape(margin.shape) for each in custom(margin.copy()))
            self._reseed(model, iteration)
        if model.linear is not None:
            self.linear_updater = self.linear_updater or LinearUpdater(params, self.release)
            self.linear_updater.update(model.linear, data, g, h, self.engine)
        else:
            for output, tree, leaves in self._trees(model, Round(self.objective, data, margin, g, h)):
                model.trees.append(tree)
                model.tree_output.append(output)
                if dropped is None:
                    margins.add(len(model.trees) - 1, leaves)
        if weights is not None and dropped is not None:
            model.tree_weights = dart.reweighted(
                weights, dropped, len(model.trees) - len(weights), params, self.release
            )
        model.round_starts.append(len(model.trees))
        model.objective = self.objective.saved()

    def _margins_of(self, model: Model, data: DMatrix, validate: bool) -> Margins:
        if self.params.process_type == "update" and self._to_update is None:
            if model.tree_weights is not None or dart.uses_dropout(self.params, self.release):
                raise NotModelledError("process_type: updating a model with dropout is not modelled")
            self._to_update, self._margins = model.trees, None
            model.trees, model.tree_output, model.round_starts = [], [], [0]
        if self._margins is None or self._margins.data is not data:
            if data.num_col() != model.num_feature or not model.num_feature:
                raise InputError(f"data: has {data.num_col()} features, and the model {model.num_feature}")
            data.check_training()
            if validate:
                self.objective.validate(data)
                if self.objective.num_outputs(data) != model.num_outputs:
                    raise InputError(
                        f"label, num_class: {self.objective.name} does not give {model.num_outputs} outputs"
                    )
            self._margins = Margins(model, data, self.start(model, data))
        return self._margins

    def _reseed(self, model: Model, iteration: int) -> None:
        if self.params.seed_per_iteration:
            done = iteration if Quirk.SEED_BY_CALLERS_ROUND in self.release else model.num_rounds
            self.engine.seed(SEED_STRIDE * self.params.seed + done)

    def _trees(self, model: Model, round: Round) -> Iterator[tuple[int, Tree, Array]]:
        """This round's trees, each with its first output and the leaf of each row."""
        for outputs in round.outputs:
            if round.method:
                if self._planner is None or self._planner.method != round.method:
                    self._planner = Planner(round.method, self.release)
                for task in self._planner.tasks(round, outputs, self.engine):
                    yield outputs.start, *self.new_tree(round, task, outputs)
                continue
            for _ in range(self.params.num_parallel_tree):
                if self._to_update is None or len(model.trees) >= len(self._to_update):
                    raise InputError("process_type: update is asked for more rounds than the model has")
                tree = self._to_update[len(model.trees)]
                yield outputs.start, *round.revised(tree, leaf_ids(tree, round.data.features), outputs)

    def new_tree(self, round: Round, task: Task, outputs: slice) -> tuple[Tree, Array]:
        """An audit puts another implementation's tree here."""
        return round.grown(task, outputs)

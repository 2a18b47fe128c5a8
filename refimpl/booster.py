"""xgboost's Booster: train a round, evaluate, predict, explain."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from refimpl import dump, importance, shap
from refimpl.arrays import Array, f32
from refimpl.booster_state import BoosterState
from refimpl.boosting import CustomGradient
from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.frames import kept_names
from refimpl.linear import linear_margin
from refimpl.metrics import evaluate
from refimpl.model import Model
from refimpl.model_file.reading import Source
from refimpl.predict import leaves, tree_margin
from refimpl.releases import Release
from refimpl.tables import floats

CustomObjective = Callable[[Array, DMatrix], tuple[Any, Any]]
CustomMetric = Callable[[Array, DMatrix], Any]
Evals = Sequence[tuple[DMatrix, str]]
# For each name in `evals`: the matrix, the number of trees already added, and the margin that they gave.
Running = dict[str, tuple[DMatrix, int, Array]]


class Booster(BoosterState):
    def update(self, dtrain: DMatrix, iteration: int, fobj: CustomObjective | None = None) -> None:
        def custom(margin: Array) -> tuple[Array, Array]:
            g, h = fobj(_plain(margin), dtrain)  # type: ignore[misc]
            return _like(margin, "grad", g), _like(margin, "hess", h)

        self._step(dtrain, iteration, custom if fobj else None)

    def boost(self, dtrain: DMatrix, iteration: int, *, grad: Any, hess: Any) -> None:
        self.update(dtrain, iteration, lambda margin, data: (grad, hess))

    def _step(self, data: DMatrix, iteration: int, custom: CustomGradient | None) -> None:
        if self._clip_unset:
            raise NotModelledError(
                "objective: name it again to go on from a Poisson file, or leaves lose their clip"
            )
        self._example = self._example or data
        names = kept_names(data.category_names, self.release)
        model = self._model = self.trainer.prepare(data, estimate_intercept=custom is None)
        model.feature_names = model.feature_names or data.feature_names
        model.feature_types = model.feature_types or data.feature_types
        _check_names(model, data)
        if model.linear is None and not model.category_names:
            model.category_names = names
        if names and model.category_names and names != model.category_names:
            raise InputError("data: training does not re-code, so list the categories as the model has them")
        self.trainer.step(data, iteration, custom)

    def scores(
        self, evals: Evals, feval: CustomMetric | None, output_margin: bool, running: Running
    ) -> list[tuple[str, str, str]]:
        """(data name, metric, value). xgboost passes each value through text, a custom one at 6 decimals."""
        params, objective, lines = self.trainer.params, self.trainer.objective, []
        metrics = params.eval_metric or (
            () if params.disable_default_eval_metric else [objective.default_metric]
        )
        margins = [self._running_margin(data, name, running) for data, name in evals]
        for (data, name), margin in zip(evals, margins, strict=True):
            values = (evaluate(metric, margin, data, objective, params) for metric in metrics)
            lines += [(name, metric, f"{value:.17f}") for metric, value in values]
        for (data, name), margin in zip(evals, margins, strict=True) if feval else ():
            found = feval(_plain(np.array(margin if output_margin else objective.transform(margin))), data)  # type: ignore[misc]
            lines += [
                (name, metric, f"{value:f}")
                for metric, value in (found if isinstance(found, list) else [found])
            ]
        return lines

    def _running_margin(self, data: DMatrix, name: str, running: Running) -> Array:
        model = self.model
        if model.linear is not None or model.tree_weights is not None or name not in running:
            data.check_training()
            matrix = self._fitted(data, validate_features=True)
            margin = self._margin(matrix, range(len(model.trees)))
        else:
            matrix, added, margin = running[name]
            margin = tree_margin(model, matrix.features, margin, range(added, len(model.trees)))
        running[name] = matrix, len(model.trees), margin
        return margin

    def eval_set(
        self, evals: Evals, iteration: int = 0, feval: CustomMetric | None = None, output_margin: bool = True
    ) -> str:
        lines = self.scores(evals, feval, output_margin, {})
        return f"[{iteration}]" + "".join("\t{}-{}:{}".format(*line) for line in lines)

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        return self.eval_set([(data, name)], iteration)

    def predict(
        self,
        data: DMatrix,
        *,
        output_margin: bool = False,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        validate_features: bool = True,
        iteration_range: tuple[int, int] = (0, 0),
        strict_shape: bool = False,
    ) -> Array:
        model, data = self.model, self._fitted(data, validate_features)
        first, stop = iteration_range[0], iteration_range[1] or model.num_rounds
        if not 0 <= first <= stop <= model.num_rounds or (first and model.linear is not None):
            raise InputError(f"iteration_range: {iteration_range} does not fit this model's rounds")
        if pred_leaf + pred_contribs + pred_interactions > 1:
            raise InputError("pred_leaf, pred_contribs, pred_interactions: ask for one at a time")
        trees = range(model.round_starts[first], model.round_starts[stop])
        if pred_leaf:
            ids = leaves(model.trees[trees.start : trees.stop], data.features).T.astype(f32)
            shape = len(ids), stop - first, len(set(model.tree_output)), model.num_parallel_tree
            return ids.reshape(shape) if strict_shape else _plain(ids)
        if pred_contribs or pred_interactions:
            explain = shap.interactions if pred_interactions else shap.contributions
            result = explain(model, data.features, self.trainer.start(model, data), trees, approx_contribs)
        else:
            margin = self._margin(data, trees)
            result = margin if output_margin else self.trainer.objective.transform(margin)
        return result if strict_shape else _plain(result)

    def inplace_predict(
        self,
        data: Any,
        *,
        predict_type: str = "value",
        missing: float = np.nan,
        base_margin: Any = None,
        validate_features: bool = True,
        **options: Any,
    ) -> Array:
        """`options` are `iteration_range` and `strict_shape`."""
        if predict_type not in ("value", "margin"):
            raise InputError(f"predict_type: {predict_type!r} is neither value nor margin")
        matrix = DMatrix(data, missing=missing, base_margin=base_margin)
        if matrix.num_col() != self.num_features():
            raise InputError(f"data: has {matrix.num_col()} features, and the model {self.num_features()}")
        named = validate_features and matrix.feature_names is not None
        return self.predict(
            matrix, output_margin=predict_type == "margin", validate_features=named, **options
        )

    def _fitted(self, data: DMatrix, validate_features: bool) -> DMatrix:
        """`data` as the model reads it."""
        if not isinstance(data, DMatrix):
            raise InputError(f"data: expected a DMatrix, got {type(data).__name__}")
        model = self.model
        if validate_features:
            _check_names(model, data)
        return data.widened(model.num_feature).recoded(model, self.release)

    def _margin(self, data: DMatrix, trees: range) -> Array:
        model = self.model
        start = self.trainer.start(model, data)
        if model.linear is not None:
            return linear_margin(model.linear, data.features, start)
        return tree_margin(model, data.features, start, trees)

    def get_score(self, *, importance_type: str = "weight") -> dict[str, Any]:
        return importance.scores(self.model, importance_type)

    get_fscore = get_score

    def get_dump(self, *, with_stats: bool = False, dump_format: str = "text") -> list[str]:
        return dump.dump(self.model, self.release, with_stats, dump_format)

    def trees_to_dataframe(self) -> Any:
        import pandas

        return pandas.DataFrame(dump.node_rows(self.model, self.release))

    def num_boosted_rounds(self) -> int:
        return 0 if self._model is None else self._model.num_rounds

    def num_features(self) -> int:
        return self.model.num_feature

    @property
    def best_iteration(self) -> int:
        return int(self._left_by_early_stopping("best_iteration"))

    @property
    def best_score(self) -> float:
        return float(self._left_by_early_stopping("best_score"))

    def _left_by_early_stopping(self, name: str) -> str:
        if (text := self.attr(name)) is None:
            raise AttributeError(f"{name} is defined only after early stopping")
        return text


def load_model(source: Source, release: str | Release | None = None) -> Booster:
    """The booster in a JSON or UBJSON file. It follows the release that saved it, unless told otherwise."""
    return Booster(model_file=source, release=release)


def _plain(values: Array) -> Array:
    """Without the axis of outputs, if there is only one."""
    return values[:, 0] if values.shape[1] == 1 else values


def _like(margin: Array, name: str, given: Any) -> Array:
    values = floats(name, given)
    if values.shape not in (margin.shape, (margin.size,)):
        raise InputError(f"{name}: expected the shape {margin.shape}, got {values.shape}")
    return values.reshape(margin.shape)


def _check_names(model: Model, data: DMatrix) -> None:
    if model.feature_names and data.feature_names != model.feature_names:
        raise InputError(f"feature_names: the model has {model.feature_names}, the data {data.feature_names}")

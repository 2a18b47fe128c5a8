"""Golden cases for cuts, splits, growth, sampling and dropout."""

from collections.abc import Iterator

import numpy as np

from conformance.cases import Case
from conformance.probes import trees
from conformance.results import Json
from conformance.suite.strategies import METHODS, features, signal
from refimpl.arrays import f32

RulesAndParams = dict[str, tuple[str, Json]]

NUMERIC = ["few values", "continuous", "ties and missing", "continuous and missing"]
CATEGORICAL = ["three categories", "many categories", "categories and missing", "continuous"]
DART = {"booster": "dart", "rate_drop": 0.4, "max_depth": 1}
VECTOR = {"multi_strategy": "multi_output_tree"}

FOR_EVERY_METHOD: RulesAndParams = {
    "plain": ("split.best", {}),
    "penalties": ("node.weight", {"lambda": 0.37, "alpha": 2, "eta": 0.731}),
    "clipped": ("split.gain", {"alpha": 1, "max_delta_step": 1.5}),
    "heavy-children": ("split.allowed", {"min_child_weight": 6}),
    "gamma": ("growth.gamma", {"gamma": 12}),
    "monotone": ("constraint.monotone", {"monotone_constraints": "(1,-1,0,1)"}),
    "interaction": ("constraint.interaction", {"interaction_constraints": "[[0,1],[1,2]]"}),
    "rows": ("sample.rows", {"subsample": 0.6, "seed": 3}),
    "columns": ("sample.columns", {"colsample_bytree": 0.8, "colsample_bylevel": 0.7, "seed": 3}),
    "forest": ("sample.forest", {"num_parallel_tree": 2, "subsample": 0.7, "max_depth": 1}),
}
FOR_HIST: RulesAndParams = {
    "few-bins": ("split.threshold", {"max_bin": 4}),
    "leaf-limit": ("growth.depthwise", {"max_leaves": 6}),
    "lossguide": ("growth.lossguide", {"grow_policy": "lossguide", "max_leaves": 6, "max_depth": 0}),
    "by-node": ("sample.columns", {"colsample_bynode": 0.5}),
    "reseeded": ("sample.seed", {"subsample": 0.5, "seed": 5, "seed_per_iteration": True}),
    "by-gradient": ("sample.gradient-based", {"subsample": 0.5, "sampling_method": "gradient_based"}),
}
FOR_DART: RulesAndParams = {
    "uniform": ("dart.drop.uniform", {"skip_drop": 0.2}),
    "weighted": ("dart.drop.weighted", {"sample_type": "weighted", "one_drop": True}),
    "tree": ("dart.normalize.tree", {"num_parallel_tree": 2}),
    "forest": ("dart.normalize.forest", {"normalize_type": "forest"}),
}


def _table(kinds: list[str] = NUMERIC, rows: int = 30, outputs: int = 1) -> Json:
    rng = np.random.default_rng(7)
    x, types = features(rng, kinds, rows)
    info = {
        "label": signal(rng, x, outputs).squeeze().astype(f32),
        "weight": rng.integers(1, 4, rows) / f32(2),
    }
    return {"x": x, "info": info | ({"feature_types": types} if "c" in types else {})}


def _trained(id: str, rule: str, table: Json, params: Json, rounds: int = 2, **more: object) -> Case:
    inputs = table | {"params": {"max_depth": 3} | params, "rounds": rounds, **more}
    dumped = "then" not in more and "multi_strategy" not in params  # most releases cannot dump vector trees
    return Case(id, rule, trees.train_and_dump if dumped else trees.train, inputs)


def cases() -> Iterator[Case]:
    table, categories, targets = _table(), _table(CATEGORICAL), _table(outputs=2)
    for name, (rule, params) in FOR_EVERY_METHOD.items():
        for method in METHODS:
            yield _trained(f"{name}-{method}", rule, table, params | {"tree_method": method})
    for name, (rule, params) in FOR_HIST.items():
        yield _trained(name, rule, table, params)
    for name, (rule, params) in FOR_DART.items():
        yield _trained(f"dart-{name}", rule, table, DART | params, rounds=5)
    yield _trained("one-hot", "split.one-hot", categories, {"max_cat_to_onehot": 10})
    yield _trained(
        "partition", "split.partition", categories, {"max_cat_to_onehot": 1, "max_cat_threshold": 4}
    )
    yield _trained("tree-each", "outputs.tree-each", targets, {})
    yield _trained("vector", "outputs.vector-leaf", targets, VECTOR | {"alpha": 0.5, "max_delta_step": 2})
    yield _trained("vector-categories", "outputs.vector-categories", _table(CATEGORICAL, outputs=2), VECTOR)
    gradients = np.stack([-table["info"]["label"], table["info"]["weight"]])[:, :, None].astype(f32)
    yield _trained("custom", "train.custom-objective", table, {}, gradients=gradients)
    sparse_gradients = np.random.default_rng(0).choice(f32([0, 0, 1, 2]), (2, 30, 1))
    by_gradient = {"subsample": 0.4, "sampling_method": "gradient_based"}
    yield _trained(
        "sample-zero-gradients", "sample.gradient-based", table, by_gradient, gradients=sparse_gradients
    )
    for name, extra in (("refresh", {"lambda": 4}), ("prune", {"gamma": 10})):
        then = {"params": {"process_type": "update", "updater": name, "eta": 0.5} | extra, "rounds": 2}
        yield _trained(name, f"update.{name}", table, {}, then=then)
    long = _table(["continuous", "wide"], rows=600)
    for method, rule in (("hist", "cuts.sketch"), ("approx", "cuts.approx")):
        yield Case(
            f"cuts-{method}", rule, trees.cuts, long | {"params": {"tree_method": method, "max_bin": 8}}
        )
    by_hessian = {"tree_method": "approx", "objective": "reg:pseudohubererror"}
    for max_bin in (2, 3, 4, 7, 20):
        params = by_hessian | {"max_bin": max_bin}
        yield Case(f"cuts-heavy-{max_bin}", "cuts.approx", trees.cuts, _heavy_values() | {"params": params})
    light = _heavy_values()
    light["info"]["weight"] = np.full(120, 2.0**-12, f32)
    yield Case("cuts-light", "cuts.approx", trees.cuts, light | {"params": by_hessian | {"max_bin": 20}})


def _heavy_values() -> Json:
    """In each column, a few values hold much of the weight: the ends, their neighbours, or some between."""
    rng = np.random.default_rng(0)
    heavy = [[0], [1], [2], [38], [39], [1, 2], [1, 38], [9, 10, 30], [5, 15, 25, 35], [20]]
    columns = [np.where(rng.random(120) < 0.6, rng.choice(each, 120), np.arange(120) % 40) for each in heavy]
    return {
        "x": np.stack(columns, axis=1).astype(f32),
        "info": {"label": rng.integers(0, 3, 120).astype(f32)},
    }

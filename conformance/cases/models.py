"""Golden cases for what is computed from a model, for the training loop, and for frames."""

from collections.abc import Iterator

import numpy as np

from conformance.cases import Case
from conformance.probes import containers, frames, journeys, models, training
from conformance.results import Json
from conformance.suite.model_kinds import case_of
from refimpl.importance import TYPES

# Squared error, so that every platform trains the same model. With a margin, the intercept plays no part.
KINDS = ("categories", "pruned", "dart with margin", "two targets with margin")
SHAPLEY_STEPS = 32  # sums of products, which the releases order differently


def _case(kind: str, **changes: object) -> Json:
    return case_of(kind, np.random.default_rng(7)) | changes


def cases() -> Iterator[Case]:
    explanations = {
        "contributions": {"pred_contribs": True},
        "approximate": {"pred_contribs": True, "approx_contribs": True},
        "interactions": {"pred_interactions": True},
    }
    for kind in KINDS:
        name = kind.replace(" ", "-")
        ranges = {"all": {}, "last two": {"iteration_range": (1, 3), "strict_shape": True}}
        yield Case(f"ranges-{name}", "predict.range", models.predictions, _case(kind, routes=ranges))
        leaves = {"leaves": {"pred_leaf": True, "strict_shape": True}}
        yield Case(f"leaves-{name}", "predict.leaf", models.predictions, _case(kind, routes=leaves))
        for what, how in explanations.items():
            inputs = _case(kind, routes={what: how})
            yield Case(f"{what}-{name}", f"explain.{what}", models.predictions, inputs, SHAPLEY_STEPS)
        yield Case(f"importance-{name}", "explain.importance", models.importances, _case(kind, routes=TYPES))
    spans = {"tail": {"start": 1, "stop": 4}, "stride": {"stop": 4, "step": 2}}
    yield Case("slices", "predict.slice", models.slices, _case("dart", rounds=4, routes=spans))
    yield Case("node-table", "explain.node-table", models.node_table, _case("categories"))
    dumps = {"text": {}, "json": {"dump_format": "json"}}
    yield Case("linear-dump", "explain.dump", models.dumps, _case("linear", routes=dumps))
    yield Case("sparse", "feed.sparse", containers.trained_through, _case("regression", routes=["csr"]))
    yield Case("resumed", "travel.resume", journeys.resumed, _case("forest", rounds=2, routes=["itself"]))
    yield Case(
        "stopped", "train.early-stopping", training.stopped, _case("regression", rounds=9, patience=2), 1
    )
    folds = {name: value for name, value in _case("regression").items() if name != "rows"}
    yield Case("folds", "train.cv", training.cross_validated, folds | {"options": {"seed": 1}}, 1)
    levels = {"levels": ["ant", "cow", "elk"], "labels": [10, 20, 30], "routes": ["model", "itself"]}
    yield Case("other-order", "frame.by-name", frames.by_name, levels | {"asked": ["elk", "ant"]})
    yield Case("unseen", "frame.unseen", frames.by_name, levels | {"asked": ["dog"]})
    yield Case("accents", "frame.by-name", frames.by_name, levels | {"levels": ["é", "è", "ê"]})

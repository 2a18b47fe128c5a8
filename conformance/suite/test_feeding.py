"""However a table reaches xgboost, it trains the same model and gets the same scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.probes import containers
from conformance.replay import replay
from conformance.suite import effort, not_quick, rule
from conformance.suite.model_kinds import (
    HIST,
    KINDS,
    TREES,
    agree,
    case_of,
    for_every_model,
    inside,
    is_dart,
    is_linear,
    margin_of,
    model_of,
)
from conformance.suite.strategies import generators

SPARSE_KINDS = ("csr", "csc", "coo")
SPARSE = [name for name in containers.CONTAINERS if name.startswith(SPARSE_KINDS)]
DENSE = [name for name in containers.CONTAINERS if name not in SPARSE]
QUANTILE = ["quantile array", "quantile csr", "quantile batches", "quantile external"]
WHOLE_NUMBERS = [
    "bool",
    "float16",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
]
UNSORTED = "quantile csr unsorted"  # has a check of its own, since each case costs a new process
CAUSES = {
    "big-endian": "big-endian-misread",
    UNSORTED: "quantile-matrix-needs-sorted-rows",
    "csc of bool": "csc-of-bool-refused",
}


def causes(routes, of_routes=CAUSES):
    return {route: [entry for cause, entry in of_routes.items() if cause in route] for route in routes}


def trains_alike(judge, case, routes):
    """Returns the model, which is that of a plain DMatrix and of the reference."""
    model = replay(judge, case | {"rows": None}, audit=False)["model"]
    refits_a_sample = KINDS["sampled median"].items() <= case["params"].items()
    known = causes(
        routes, CAUSES | ({"external": "external-refit-misreads-sample"} if refits_a_sample else {})
    )
    agree(judge, containers.trained_through, case, routes, lambda r: {f"{r} model": model}, known=known)
    return model


def scores_alike(judge, case, model, routes, *entries):
    margin = margin_of(judge, case, model)
    known = {route: [*names, *entries] for route, names in causes(routes).items()}
    agree(judge, containers.scored_through, case, routes, lambda route: {route: margin}, known=known)


def in_each_matrix(judge, case, names):
    binned = [] if is_linear(case) else [f"quantile {name}" for name in names]
    routes = [route for route in names + binned if route != UNSORTED]
    dense = [name for name in names if not name.startswith(SPARSE_KINDS)]
    in_place = [] if is_linear(case) else [f"in place {name}" for name in dense]
    scores_alike(judge, inside(case), trains_alike(judge, case, routes), routes + in_place)


@rule("feed.arrays")
@for_every_model(["regression", "categories", "linear"], share=0.05)
def test_dense_containers(judge, case):
    in_each_matrix(judge, case, DENSE)


@rule("feed.arrays", "feed.sparse")
@effort(0.05)
@given(rng=generators, largest=st.sampled_from([1, 127]))
def test_whole_number_types(judge, rng, largest):
    case = case_of("regression", rng)
    x, rows = rng.integers(0, largest + 1, (2, *case["x"].shape)).astype(np.float32)
    routes = [f"array of {dtype}" for dtype in WHOLE_NUMBERS[largest > 1 :]]
    routes += [f"{kind} of {'int8' if largest > 1 else 'bool'}" for kind in SPARSE_KINDS]
    in_each_matrix(judge, case | {"x": x, "rows": rows}, routes)


@rule("feed.sparse")
@for_every_model(["regression", "categories", "vector leaves", "linear"], share=0.1)
def test_sparse_containers(judge, case):
    in_each_matrix(judge, case, SPARSE)


@rule("feed.sparse")
@not_quick
@pytest.mark.parametrize("kind", ["regression", "categories"])
def test_unsorted_rows_in_a_quantile_matrix(judge, kind):
    case = inside(case_of(kind, np.random.default_rng(0)))
    scores_alike(judge, case, trains_alike(judge, case, [UNSORTED]), [UNSORTED])


@rule("feed.matrix", "feed.sparse")
@for_every_model(share=0.1)
def test_ways_to_build_a_matrix(judge, case):
    routes = ["csr", "set later", "binary file"] + ["slice"] * ("qid" not in case["info"])
    scores_alike(judge, case, trains_alike(judge, case, routes), routes)


@rule("feed.quantile")
@for_every_model(HIST, share=0.1)
def test_quantile_matrices(judge, case):
    model = trains_alike(judge, case, QUANTILE)
    scores_alike(judge, inside(case), model, QUANTILE)
    scores_alike(judge, case, model, QUANTILE[:1], "quantile-matrix-clamps-values")


@rule("feed.external")
@for_every_model([*HIST, "approx"], share=0.1)
def test_external_memory(judge, case):
    scores_alike(judge, case, trains_alike(judge, case, ["external"]), ["external"])


@rule("predict.in-place")
@for_every_model(TREES, share=0.25)
def test_in_place(judge, case):
    dart = "dart-in-place-repeats-margin" if "base_margin" in case["info"] else "dart-in-place-rounding"
    routes = ["in place array", "in place csr", "in place csr unsorted", "in place frame"]
    scores_alike(judge, case, model_of(judge, case), routes, is_dart(case) and dart)

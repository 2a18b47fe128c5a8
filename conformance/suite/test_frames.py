"""A category is its name, whatever code a frame gives it."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from conformance.probes import frames
from conformance.suite import effort, rule
from conformance.suite.model_kinds import agree, first_that_applies

ROUTES = ["itself", "in place", "explained", "quantile", "pickle", "json", "ubj", "whole slice"]
TEXTS = ["ant", "Ant", "cow", "elk", "NA", "", " ", "0", "a,b", '"', "é", "è", "ê", "ß", "猫", "犬"]
LEVEL_TYPES = {
    **dict.fromkeys(["int8", "int16", "int32", "int64", "uint8"]),
    **dict.fromkeys(["uint16", "uint32", "uint64"], "unsigned-levels-refused"),
    "Int64": "nullable-levels-refused",
    "object": None,
    "string": "string-levels-refused",
}
names = (
    st.sampled_from([TEXTS, range(-3, 400, 37)])
    .flatmap(st.permutations)
    .flatmap(lambda pool: st.integers(3, 6).map(lambda count: pool[:count]))
)


def labelled(levels):
    """One round fits these labels exactly: each level gets a leaf of its own."""
    return {"levels": levels, "labels": [2**place for place in range(len(levels))]}


def is_wide(levels):
    return not all(str(level).isascii() for level in levels)


@rule("frame.by-name")
@effort(0.25)
@example(levels=["é", "è", "ê"], turn=0, dropped=0)
@example(levels=["ant", "cow", "elk", "NA"], turn=1, dropped=1)
@given(levels=names, turn=st.integers(0, 2), dropped=st.integers(0, 2))
def test_categories_go_by_name(judge, levels, turn, dropped):
    asked = (levels[turn:] + levels[:turn])[dropped:]
    case = labelled(levels) | {"asked": asked}
    judge.compare(frames.by_name, case | {"routes": ["model", "itself", "json"]}, may_refuse=True)
    labels = [case["labels"][levels.index(level)] for level in asked]
    moved = asked != levels[: len(asked)]
    shared = [moved and "no-recoding", is_wide(levels) and "category-names-truncated"]
    own = {"in place": ["in-place-recoding-dangles"], "whole slice": [moved and "slice-drops-category-names"]}
    known = {route: shared + own.get(route, []) for route in ROUTES}
    agree(judge, frames.by_name, case, ROUTES, lambda route: {route: labels}, known=known)


@rule("frame.unseen")
@effort(0.25)
@example(levels=["dog", "ant", "cow", "elk"])
@example(levels=[5, 1, 2])
@given(levels=names)
def test_unseen_category(judge, levels):
    case = labelled(levels[1:]) | {"asked": levels[:2], "routes": ["itself"]}
    seen = judge.compare(frames.by_name, case, may_refuse=True)
    excuses = ["no-recoding", "unseen-category-is-next", is_wide(levels) and "category-names-truncated"]
    judge.settle(
        judge.discrepancy(frames.by_name, case, {"refused": "an unseen category"}, seen),
        first_that_applies(judge, excuses),
    )


@rule("frame.level-types")
@pytest.mark.parametrize("dtype", LEVEL_TYPES)
def test_level_types(judge, dtype):
    levels = ["b", "c", "a"] if dtype in ("object", "string") else [7, 100, 2]
    case = labelled(levels) | {"asked": levels[::-1], "dtype": dtype, "routes": ["model", "itself", "ubj"]}
    judge.expect(frames.by_name, case, judge.reference(frames.by_name, case), known=LEVEL_TYPES[dtype])


@rule("frame.classes")
def test_frame_classes(judge):
    case, routes = {"levels": [1, 2, 3], "labels": [0, 9, 0]}, ["pandas 2", "pandas 3", "subclass"]
    known = {"pandas 3": ["pandas-3-frame-as-array"], "subclass": ["frame-subclass-as-array"]}
    agree(judge, frames.frame_classes, case, routes, lambda route: {route: case["labels"]}, known=known)


@rule("frame.by-name")
def test_estimator_resumes_by_name(judge):
    case, routes = labelled(["a", "b", "c"]), {"same order": ["a", "b", "c"], "other order": ["c", "a", "b"]}
    fitted = [0.75 * label for label in case["labels"]]  # two rounds at an eta of a half
    known = {
        "other order": ["no-recoding", "in-place-recoding-dangles"],
        "same order": ["in-place-recoding-dangles"],
    }
    agree(judge, frames.resumed_by_name, case, routes, lambda route: {route: fitted}, known=known)


@rule("frame.by-name")
def test_estimators_keep_their_categories(judge):
    case = labelled(["a", "b", "c"])
    known = {route: ["in-place-recoding-dangles"] for route in ("predict", "pickle", "file")}
    known |= {
        "leaves": ["apply-refuses-categories"],
        "leaves after a file": ["estimator-file-forgets-categories"],
    }
    agree(
        judge, frames.estimated_by_name, case, list(known), lambda route: {route: case["labels"]}, known=known
    )

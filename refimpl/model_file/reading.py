"""From the document of any 3.x release to a Model that is safe to walk."""

import json
import os
from contextlib import suppress
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.data import CATEGORY_LIMIT
from refimpl.frames import listed, split_names
from refimpl.model import Model, Tree
from refimpl.model_file.encoding import decoded, read_file
from refimpl.model_file.fields import INT32_MAX, NAME_TYPES, Field
from refimpl.releases import Release, release_of

MAX_OUTPUTS = 2**16
MAX_DEPTH = 2**13
Source = str | os.PathLike[str] | bytes | bytearray | dict[str, Any]


def read_model(source: Source) -> tuple[Model, Release]:
    """The model in a file, in its bytes or in its decoded document, and the release that saved it."""
    content = read_file(source) if isinstance(source, str | os.PathLike) else source
    document = Field(decoded(bytes(content)) if isinstance(content, bytes | bytearray) else content)
    learner = document["learner"]
    release = release_of(".".join(map(str, document["version"].integers(3))))
    shape, booster = learner["learner_model_param"], learner["gradient_booster"]
    learner["objective"]["name"].of(str)
    model = Model(
        objective=learner["objective"].value,
        base_score=np.empty(0, f32),
        num_feature=shape["num_feature"].count(1),
        num_class=shape["num_class"].count(0, MAX_OUTPUTS),
        num_target=shape["num_target"].count(1, MAX_OUTPUTS),
        boost_from_average=bool(shape["boost_from_average"].count(0, 1)),
        attributes={key: learner["attributes"][key].of(str) for key in learner["attributes"].of(dict)},
    )
    model.base_score = _base_score(shape["base_score"], model.num_outputs)
    model.feature_names, model.feature_types = (
        [text.of(str) for text in learner.get(key, []).items(model.num_feature, 0)] or None
        for key in ("feature_names", "feature_types")
    )
    kind = booster["name"].of(str)
    booster["name"].require(kind in ("gbtree", "dart", "gblinear"), "is not gbtree, dart or gblinear")
    body = (booster["gbtree"] if kind == "dart" else booster)["model"]
    if kind == "gblinear":
        rows = model.num_feature + 1
        model.linear = body["weights"].floats(rows * model.num_outputs).reshape(rows, -1)
        model.round_starts = [0] * (body["boosted_rounds"].count(0, 10**7) + 1)
        return model, release
    _read_trees(body, model)
    if "weight_drop" in booster or "weight_drop" in body or kind == "dart":
        model.tree_weights = (body if "weight_drop" in body else booster)["weight_drop"].floats(
            len(model.trees)
        )
    columns = body["cats"]["enc"].items(model.num_feature, 0) if "cats" in body else []
    model.category_names = {feature: names for feature, names in enumerate(map(_names, columns)) if names}
    return model, release


def _base_score(text: Field, outputs: int) -> Array:
    values = None
    with suppress(ValueError, RecursionError):
        values = json.loads(f"[{text.of(str).strip('[]')}]")
    text.require(values, "is neither a number nor a list of numbers")
    return Field(values, text.path).floats(outputs, 1)


def _read_trees(body: Field, model: Model) -> None:
    count = body["gbtree_model_param"]["num_trees"].count()
    model.num_parallel_tree = body["gbtree_model_param"]["num_parallel_tree"].count(1)
    saved = body["trees"].items(count)
    ids = [tree["id"].count() for tree in saved]
    body["trees"].require(sorted(ids) == list(range(count)), f"do not have the ids 0 to {count - 1}")
    model.trees = [_tree(saved[place], model) for place in np.argsort(ids)]
    widths = {tree.value.shape[1] for tree in model.trees}
    body["trees"].require(len(widths) <= 1, "mix scalar and vector leaves")
    model.tree_output = (
        body["tree_info"].integers(count, high=model.num_outputs - max(widths, default=1)).tolist()
    )
    starts = model.round_starts = body["iteration_indptr"].integers().tolist()
    ordered = starts[:1] == [0] and starts[-1] == count and starts == sorted(starts)
    body["iteration_indptr"].require(ordered, f"does not rise from 0 to {count}")


def _tree(saved: Field, model: Model) -> Tree:
    nodes = saved["tree_param"]["num_nodes"].count(1)
    width = saved["tree_param"]["size_leaf_vector"].count() or 1
    saved["tree_param"]["size_leaf_vector"].require(
        width in (1, model.num_outputs), "does not fit the outputs"
    )
    left, right = (
        saved[key].integers(nodes, low=-1, high=nodes - 1) for key in ("left_children", "right_children")
    )
    feature, split = saved["split_indices"].integers(nodes), left >= 0
    saved["split_indices"].require((feature[split] < model.num_feature).all(), "names a feature out of range")
    deleted = (feature == INT32_MAX) & ~split
    parent = _parents(saved, left, right, deleted)
    conditions = saved["split_conditions"].floats(nodes)
    weight = saved["base_weights"].floats(nodes * width).reshape(nodes, width)
    if width == 1:
        saved["right_children"].require((right[~split] < 0).all(), "gives a leaf a child")
        value = conditions[:, None]
    elif "leaf_weights" in saved:
        count = int(np.count_nonzero(~split))
        in_range = np.all((right[~split] >= 0) & (right[~split] < count))
        saved["right_children"].require(in_range, "points outside leaf_weights")
        value = saved["leaf_weights"].floats(count * width).reshape(count, width)[np.where(split, 0, right)]
    else:
        value = weight
    categorical = saved["split_type"].integers(nodes, high=1) == 1
    sets = _category_sets(saved, categorical)
    threshold = np.where(split & ~categorical, conditions, f32(0))
    saved["split_conditions"].require(not np.isnan(threshold).any(), "has a threshold that is NaN")
    gain, cover = (
        saved[key].floats(nodes) if width == 1 or key in saved else None
        for key in ("loss_changes", "sum_hessian")
    )
    return Tree(
        left=left,
        right=np.where(split, right, -1),
        parent=parent,
        feature=np.where(feature < model.num_feature, feature, 0),
        threshold=threshold,
        default_left=saved["default_left"].integers(nodes, high=1) == 1,
        value=np.where(split[:, None], f32(0), value),
        weight=weight,
        gain=gain,
        cover=cover,
        deleted=deleted,
        categories={node: codes for node, codes in sets.items() if split[node]},
        pruned_categories={node: codes for node, codes in sets.items() if not split[node]},
    )


def _parents(saved: Field, left: Array, right: Array, deleted: Array) -> Array:
    """Each node's parent, once it is shown that the children make one tree."""
    nodes, splits = len(left), np.flatnonzero(left >= 0)
    children = np.concatenate([left[splits], right[splits]])
    saved["right_children"].require(children.min(initial=0) >= 0, "gives a split no child")
    reached = np.bincount(np.append(children, 0), minlength=nodes)
    saved["left_children"].require(
        np.array_equal(reached, ~deleted), "and right_children make a cycle, share a node or leave one out"
    )
    parent = saved["parents"].integers(nodes, low=-1)
    agree = (
        np.array_equal(parent[children], np.concatenate([splits, splits]))
        and parent[1:].max(initial=0) < nodes
    )
    saved["parents"].require(agree, "disagrees with left_children and right_children")
    parent[0] = 0
    ancestor, height = np.where(deleted, 0, parent), 1
    while ancestor.any():
        saved["left_children"].require(height < MAX_DEPTH, f"make a cycle, or more than {MAX_DEPTH} levels")
        ancestor, height = ancestor[ancestor], 2 * height
    parent[0] = -1
    return parent


def _category_sets(saved: Field, categorical: Array) -> dict[int, Array]:
    if not categorical.any():
        return {}
    owners = saved["categories_nodes"].integers(high=len(categorical) - 1)
    listed = np.array_equal(owners[categorical[owners]], np.flatnonzero(categorical))
    saved["categories_nodes"].require(listed, "does not list the categorical splits in order")
    codes = saved["categories"].integers(high=CATEGORY_LIMIT - 1)
    starts, sizes = (saved[key].integers(len(owners)) for key in ("categories_segments", "categories_sizes"))
    tiled = np.array_equal(np.append(starts, len(codes)), np.append(0, np.cumsum(sizes)))
    saved["categories_segments"].require(tiled, "and categories_sizes do not divide up categories")
    sets = zip(owners.tolist(), np.split(codes, starts[1:]), strict=True)
    return {node: np.sort(members) for node, members in sets if categorical[node]}


def _names(column: Field) -> list[Any]:
    if "offsets" not in column:
        kind = NAME_TYPES[column["type"].count(min(NAME_TYPES), max(NAME_TYPES))]
        return listed(column["values"].integers(low=-(2**63), high=2**63 - 1).astype(kind))
    joined = column["values"].integers(low=-128, high=255).astype(np.uint8).tobytes()
    offsets = column["offsets"].integers(high=len(joined))
    column["offsets"].require(np.all(np.diff(offsets) >= 0), "is not ascending")
    return split_names(joined, offsets.tolist())

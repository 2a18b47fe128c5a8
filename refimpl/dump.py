"""A model as text, as indented JSON and as a table of nodes, in xgboost's own words."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from refimpl.arrays import Array
from refimpl.errors import InputError
from refimpl.importance import feature_name, statistic
from refimpl.model import Model, Tree
from refimpl.releases import Quirk, Release

LONGEST_LEAF = 3  # a longer vector is shown by its first two values and its last


def dump(model: Model, release: Release, with_stats: bool, dump_format: str) -> list[str]:
    if dump_format not in ("text", "json"):
        raise InputError(f"dump_format: {dump_format!r} is neither text nor json")
    if model.linear is not None:
        return [_linear(model.linear, dump_format)]
    if Quirk.VECTOR_NO_DUMP in release and any(tree.value.shape[1] > 1 for tree in model.trees):
        raise InputError(f"multi_strategy: xgboost {release} cannot dump vector trees")
    write = _text if dump_format == "text" else _json
    return ["".join(write(model, tree, release, with_stats)) for tree in model.trees]


def _linear(weights: Array, dump_format: str) -> str:
    bias, slopes = ([f"{value:g}" for value in part.ravel()] for part in (weights[-1], weights[:-1]))
    if dump_format == "text":
        return "\n".join(["bias:", *bias, "weight:", *slopes, ""])
    lists = (",\n      ".join(part) for part in (bias, slopes))
    return '  {{ "bias": [\n      {}\n    ],\n    "weight": [\n      {}\n    ]\n  }}'.format(*lists)


def _split(model: Model, tree: Tree, node: int) -> dict[str, Any]:
    """A split's condition, the child for which it holds, the other child, and that of a missing value."""
    left, right, threshold = int(tree.left[node]), int(tree.right[node]), float(tree.threshold[node])
    missing, other = (left, right) if tree.default_left[node] else (right, left)
    kind = model.feature_types[tree.feature[node]] if model.feature_types else "q"
    if node in tree.categories:
        return {
            "split_condition": tree.categories[node].tolist(),
            "yes": right,
            "no": left,
            "missing": missing,
        }
    if kind == "i":  # an indicator is described as present or absent, whatever the threshold
        return {"yes": other, "no": missing}
    if kind == "int":
        threshold = int(np.ceil(threshold)) if abs(threshold) < 2**31 else -(2**31)
    return {"split_condition": threshold, "yes": left, "no": right, "missing": missing}


def _statistics(tree: Tree, node: int, wanted: bool) -> dict[str, float]:
    names = ("gain", "cover") if tree.left[node] >= 0 else ("cover",)
    return {name: float(statistic(tree, name)[node]) for name in names if wanted}


def _number(value: Any) -> str:
    return f"{value:.9g}" if isinstance(value, float) else str(value)


def _leaf(tree: Tree, node: int, shortened: bool) -> str:
    values = list(map(_number, tree.value[node].tolist()))
    if shortened and len(values) > LONGEST_LEAF:
        values[LONGEST_LEAF - 1 : -1] = ["..."]
    return values[0] if len(values) == 1 else f"[{', '.join(values)}]"


def _quoted_name(model: Model, tree: Tree, node: int) -> str:
    return json.dumps(feature_name(model, tree.feature[node]), ensure_ascii=False)


def _text(model: Model, tree: Tree, release: Release, with_stats: bool) -> Iterator[str]:
    waiting = [(0, 0)]
    while waiting:
        node, depth = waiting.pop()
        fields: dict[str, Any]
        if tree.left[node] < 0:
            head, fields = "", {"leaf": _leaf(tree, node, shortened=True)}
        else:
            waiting += (tree.right[node], depth + 1), (tree.left[node], depth + 1)
            fields, name = _split(model, tree, node), _quoted_name(model, tree, node)[1:-1]
            condition = fields.pop("split_condition", None)
            if condition is None:
                head, depth = f"[{name}] ", 0
            elif isinstance(condition, list):
                head = f"[{name}:{{{','.join(map(str, condition))}}}] "
            else:
                head = f"[{name}<{_number(condition)}] "
        fields |= _statistics(tree, node, with_stats)
        yield (
            "\t" * depth + f"{node}:{head}" + ",".join(f"{k}={_number(v)}" for k, v in fields.items()) + "\n"
        )


def _json(model: Model, tree: Tree, release: Release, with_stats: bool) -> Iterator[str]:
    def pairs(fields: dict[str, Any]) -> str:
        return "".join(f', "{key}": {_number(value)}' for key, value in fields.items())

    waiting: list[Any] = [(0, 0)]
    while waiting:
        if isinstance(entry := waiting.pop(), str):
            yield entry
            continue
        node, depth = entry
        indent, stats = "\n" + "  " * (depth + 1), pairs(_statistics(tree, node, with_stats))
        yield f'{indent[not depth :]}{{ "nodeid": {node}'
        if tree.left[node] < 0:
            leaf = _leaf(tree, node, Quirk.JSON_DUMP_SHORTENS_LEAVES in release)
            yield f', "leaf": {leaf} {stats}{" " * with_stats}}}'
        else:
            fields = {"depth": depth, "split": _quoted_name(model, tree, node)} | _split(model, tree, node)
            yield f'{pairs(fields)} {stats}, "children": ['
            waiting += indent + "]}", (tree.right[node], depth + 1), ", ", (tree.left[node], depth + 1)


def node_rows(model: Model, release: Release) -> list[dict[str, Any]]:
    """One row for each split, and for each output of each leaf. A leaf's value stands under Gain."""
    if model.linear is not None:
        raise InputError("booster: gblinear has no trees")
    rows = []
    for index, (tree, first_output) in enumerate(zip(model.trees, model.tree_output, strict=True)):
        for node in np.flatnonzero(~tree.deleted).tolist():
            is_leaf, stats = tree.left[node] < 0, _statistics(tree, node, True)
            split = {} if is_leaf else _split(model, tree, node)
            condition, width = split.get("split_condition"), tree.value.shape[1]
            ways = {way: split.get(way.lower(), split.get("no")) for way in ("Yes", "No", "Missing")}
            for offset, gain in enumerate(tree.value[node].tolist() if is_leaf else [stats["gain"]]):
                rows.append({
                    "Tree": index,
                    "Target": first_output + offset if is_leaf or width == 1 else None,
                    "Node": node,
                    "ID": f"{index}-{node}",
                    "Feature": "Leaf" if is_leaf else feature_name(model, tree.feature[node]),
                    "Split": None if isinstance(condition, list) else condition,
                    **{way: None if is_leaf else f"{index}-{child}" for way, child in ways.items()},
                    "Gain": gain,
                    "Cover": stats["cover"],
                    "Category": condition if isinstance(condition, list) else None,
                })  # fmt: skip
                if Quirk.NODE_TABLE_FROM_TEXT in release:
                    del rows[-1]["Target"]
                    rows[-1]["Category"] = list(map(str, condition)) if isinstance(condition, list) else None
    return rows

"""Feature importance: sums over the splits on each feature, or gblinear's weights."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.model import Model, Tree

TYPES = ("weight", "gain", "cover", "total_gain", "total_cover")


def feature_name(model: Model, feature: int) -> str:
    return model.feature_names[feature] if model.feature_names else f"f{feature}"


def statistic(tree: Tree, name: str) -> Array:
    """The tree's gain or cover."""
    if (values := getattr(tree, name)) is None:
        raise InputError(f"model: its vector trees were saved without their {name}")
    return values


def scores(model: Model, kind: str) -> dict[str, Any]:
    """Features that no split uses are left out. DART's weights play no part."""
    if kind not in (TYPES if model.linear is None else TYPES[:1]):
        raise InputError(
            f"importance_type: {kind!r} is not one of {', '.join(TYPES)} (gblinear: weight only)"
        )
    if model.linear is not None:
        rows = model.linear[:-1].tolist()
        return {feature_name(model, index): row if len(row) > 1 else row[0] for index, row in enumerate(rows)}
    counts: Counter[int] = Counter()
    totals: dict[int, Any] = defaultdict(f32)
    for tree in model.trees:
        splits = list(_splits_right_first(tree))
        features = tree.feature[splits].tolist()
        counts.update(features)
        if kind != "weight":
            for feature, value in zip(
                features, statistic(tree, kind.removeprefix("total_"))[splits], strict=True
            ):
                totals[feature] += value
    return {
        feature_name(model, feature): float(
            count if kind == "weight" else totals[feature] / f32(1 if "total" in kind else count)
        )
        for feature, count in sorted(counts.items())
    }


def _splits_right_first(tree: Tree) -> Iterator[int]:
    """The order of xgboost's float32 sums."""
    left, right, waiting = tree.left.tolist(), tree.right.tolist(), [0]
    while waiting:
        if left[node := waiting.pop()] >= 0:
            yield node
            waiting += left[node], right[node]

"""Models made at random, and a predictor too plain to be wrong. Neither involves training or xgboost."""

import numpy as np
import pytest

from refimpl.model import Model, Tree


def random_tree(rng, features, splits, width, categorical):
    """Feature 0 is categorical if `categorical`. Thresholds and values are small whole numbers and halves."""
    nodes = 2 * splits + 1
    left, parent, cover = np.full(nodes, -1), np.full(nodes, -1), np.full(nodes, 2.0**20, np.float32)
    for child in range(1, nodes, 2):
        node = rng.choice(np.flatnonzero(left[:child] < 0))
        left[node], parent[child : child + 2] = child, node
        cover[child] = cover[node] * rng.choice([0.25, 0.5, 0.75])
        cover[child + 1] = cover[node] - cover[child]
    split = left >= 0
    feature = rng.integers(0, features, nodes) * split
    sets = {
        int(n): np.flatnonzero(rng.random(5) < 0.5)
        for n in np.flatnonzero(split & (feature == 0) & categorical)
    }
    threshold = (rng.integers(-2, 9, nodes) / 2 * split).astype(np.float32)
    threshold[list(sets)] = 0
    value = (rng.normal(size=(nodes, width)) * ~split[:, None]).astype(np.float32)
    return Tree(
        left=left,
        right=np.where(split, left + 1, -1),
        parent=parent,
        feature=feature,
        threshold=threshold,
        default_left=(rng.random(nodes) < 0.5) & split,
        value=value,
        weight=value.copy(),
        gain=(rng.random(nodes) * split).astype(np.float32),
        cover=cover,
        deleted=np.zeros(nodes, bool),
        categories=sets,
    )


class Handmade:
    kinds = ("plain", "categories", "two outputs", "vector leaves", "dart")

    @staticmethod
    def model(kind="plain", seed=0, features=4, rounds=3, splits=6):
        rng = np.random.default_rng(seed)
        width, each = 1 + (kind == "vector leaves"), 1 + (kind == "two outputs")
        trees = [
            random_tree(rng, features, rng.integers(index == 0, splits + 1), width, kind == "categories")
            for index in range(rounds * each)
        ]
        return Model(
            {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
            np.full(width * each, 0.3, np.float32),
            features,
            num_target=width * each,
            trees=trees,
            tree_output=list(range(each)) * rounds,
            round_starts=list(range(0, len(trees) + 1, each)),
            tree_weights=rng.random(len(trees)).astype(np.float32) if kind == "dart" else None,
        )

    @staticmethod
    def rows(count, features=4, seed=0):
        values = [*np.arange(-2, 11) / 2, 2.0**25, *[np.nan] * 3]
        return np.random.default_rng(seed).choice(values, (count, features)).astype(np.float32)

    @staticmethod
    def child(tree, node, row):
        x = row[tree.feature[node]]
        if np.isnan(x):
            goes_left = tree.default_left[node]
        elif node in tree.categories:
            goes_left = x < 0 or int(x) not in tree.categories[node]
        else:
            goes_left = x < tree.threshold[node]
        return tree.left[node] if goes_left else tree.right[node]

    @classmethod
    def leaf(cls, tree, row):
        node = 0
        while tree.left[node] >= 0:
            node = cls.child(tree, node, row)
        return node

    @staticmethod
    def total(model, start, value_of):
        """`start` plus value_of(tree) for each tree in turn, weighted, in the precision of `start`."""
        margin = start.copy()
        for index, (tree, output) in enumerate(zip(model.trees, model.tree_output, strict=True)):
            weight = 1 if model.tree_weights is None else model.tree_weights[index]
            margin[output : output + tree.value.shape[1]] += value_of(tree) * weight
        return margin


@pytest.fixture
def handmade():
    return Handmade


@pytest.fixture(params=Handmade.kinds)
def kind(request):
    return request.param

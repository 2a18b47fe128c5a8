"""The first place where two models differ, whichever releases saved them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.report.trees import condition, drawn_tree, leaf_text
from conformance.results import Finding
from refimpl.arrays import Array, f64
from refimpl.model import Model, Tree

# Covers and gains do not enter a prediction, so their rounding does not make two models differ.
# A gain is a difference of three scores, each of a few roundings, so this is a share of those scores.
STATISTICS_SHARE = 32 * np.finfo(np.float32).eps


@dataclass
class Difference:
    rule: str
    what: str
    old: Any
    new: Any
    tree: int | None = None
    node: int | None = None  # in the new tree
    old_node: int | None = None

    @property
    def place(self) -> str:
        return self.what if self.node is None else f"tree {self.tree}, node {self.node}"

    def finding(self, old: Model, new: Model, names: list[str] | None) -> Finding:
        where = "" if self.node is None else f" at {self.place}"
        finding = Finding(
            self.rule, f"The first difference is in {self.what}{where}.", tree=self.tree, node=self.node
        )
        finding.expected, finding.observed = self.old, self.new
        if self.tree is not None and self.node is not None:
            if self.rule.startswith("split") and self.rule != "split.gain":
                finding.expected = _text(old.trees[self.tree], self.old_node or 0, names)
                finding.observed = _text(new.trees[self.tree], self.node, names)
            finding.expected_tree = drawn_tree(old.trees[self.tree], names, self.old_node)
            finding.observed_tree = drawn_tree(new.trees[self.tree], names, self.node)
        return finding


def first_difference(old: Model, new: Model, slack: float = 0) -> Difference | None:
    """Numbers must be equal, or within the share `slack` of the largest of their kind."""
    starts = (np.broadcast_to(model.base_score, model.num_outputs) for model in (old, new))
    if found := _in_arrays("intercept.value", "the intercept", *starts, slack=slack):
        return found
    if found := first_in_trees(old, new, range(min(len(old.trees), len(new.trees))), slack):
        return found
    if len(old.trees) != len(new.trees):
        return Difference("model.shape", "the number of trees", len(old.trees), len(new.trees))
    if old.linear is not None and new.linear is not None:
        return _in_arrays("linear.weights", "the linear weights", old.linear, new.linear, slack=slack)
    weights = (
        np.ones(len(model.trees)) if model.tree_weights is None else model.tree_weights
        for model in (old, new)
    )
    return _in_arrays("dart.weights", "the weights of the trees", *weights, slack=slack)


def first_in_trees(old: Model, new: Model, trees: range, slack: float = 0) -> Difference | None:
    for index in trees:
        if found := _in_tree(old.trees[index], new.trees[index], slack):
            found.tree = index
            return found
    return None


def unequal(old: Array, new: Array, slack: float = 0) -> Array:
    largest = np.abs(old[np.isfinite(old)]).max(initial=0)
    return ~np.isclose(old.astype(f64), new, rtol=0, atol=slack * largest, equal_nan=True)


def _in_arrays(rule: str, what: str, old: Array, new: Array, slack: float) -> Difference | None:
    if old.shape != new.shape:
        return Difference(rule, f"the shape of {what}", list(old.shape), list(new.shape))
    places = np.flatnonzero(unequal(old, new, slack))
    return Difference(rule, what, old.flat[places[0]], new.flat[places[0]]) if len(places) else None


def _in_tree(old: Tree, new: Tree, slack: float) -> Difference | None:
    """Nodes are paired by their place, since their ids depend on the order of growth."""
    a, b = (np.concatenate(tree.levels()) for tree in (old, new))
    a, b = a[: len(b)], b[: len(a)]  # past the first difference in shape the pairs mean nothing
    split = old.left[a] >= 0
    other_set = (
        [
            not np.array_equal(old.categories.get(i, ()), new.categories.get(j, ()))
            for i, j in zip(a, b, strict=True)
        ]
        if old.categories or new.categories
        else False
    )
    tests = [
        ("split.best", "whether to split", split != (new.left[b] >= 0), "left"),
        ("split.best", "the feature to split on", old.feature[a] != new.feature[b], "feature"),
        ("split.threshold", "the threshold", (old.threshold[a] != new.threshold[b]) | other_set, "threshold"),
        (
            "split.default-direction",
            "the way of missing values",
            split & (old.default_left[a] != new.default_left[b]),
            "default_left",
        ),
        ("leaf.value", "the leaf value", unequal(old.value[a], new.value[b], slack).any(axis=1), "value"),
    ]
    if old.cover is not None and new.cover is not None and old.gain is not None and new.gain is not None:
        share, cover, gain = max(slack, STATISTICS_SHARE), old.cover[a].astype(f64), old.gain[a].astype(f64)
        scores = np.abs(gain) + 2 * (cover + 1) * np.square(old.weight[a], dtype=f64).sum(axis=1)
        tests += [
            ("node.cover", "the cover", np.abs(cover - new.cover[b]) > share * cover, "cover"),
            ("split.gain", "the gain", split & (np.abs(gain - new.gain[b]) > share * scores), "gain"),
        ]
    places, failed = np.nonzero(np.column_stack([differs for _, _, differs, _ in tests]))
    if not len(places):
        return None
    (rule, what, _, field), i, j = tests[failed[0]], int(a[places[0]]), int(b[places[0]])
    return Difference(
        rule,
        what,
        getattr(old, field)[i].squeeze().tolist(),
        getattr(new, field)[j].squeeze().tolist(),
        node=j,
        old_node=i,
    )


def _text(tree: Tree, node: int, names: list[str] | None) -> str:
    if tree.left[node] < 0:
        return f"leaf {leaf_text(tree, node)}"
    return f"{condition(tree, node, names)}, missing goes {'left' if tree.default_left[node] else 'right'}"

"""The first place where two results of training differ, whichever releases they come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.report.trees import condition, drawn_tree, leaf_text
from conformance.results import Finding
from refimpl.arrays import Array, f32, f64
from refimpl.model import Model, Tree
from refimpl.releases import Release

# Covers and gains do not enter a prediction, so their rounding does not make two models differ.
# A gain is a difference of three scores, each of a few roundings, so its error is a share of those scores.
STATISTICS_SHARE = 32 * float(np.finfo(f32).eps)
NUMBERS = {"leaf.value": "value", "node.cover": "cover", "split.gain": "gain"}


@dataclass
class Difference:
    rule: str
    what: str
    old: Any = None
    new: Any = None
    tree: int | None = None
    node: int | None = None  # in the new tree
    old_node: int = 0

    @property
    def place(self) -> str:
        return self.what if self.node is None else f"tree {self.tree}, node {self.node}"

    def finding(self, old: Model, new: Model, names: list[str] | None) -> Finding:
        summary = f"The first difference is in {self.what}."
        finding = Finding(self.rule, summary, None, self.tree, self.node, self.old, self.new)
        if self.tree is not None and self.node is not None:
            before, after = old.trees[self.tree], new.trees[self.tree]
            finding.expected = self._value(before, self.old_node, names)
            finding.observed = self._value(after, self.node, names)
            finding.expected_tree = drawn_tree(before, names, self.old_node)
            finding.observed_tree = drawn_tree(after, names, self.node)
        return finding

    def _value(self, tree: Tree, node: int, names: list[str] | None) -> Any:
        if self.rule in NUMBERS:
            return getattr(tree, NUMBERS[self.rule])[node].squeeze().tolist()
        if tree.left[node] < 0:
            return f"leaf {leaf_text(tree, node)}"
        return (
            f"{condition(tree, node, names)}, missing goes {'left' if tree.default_left[node] else 'right'}"
        )


@dataclass
class Trained:
    """What came of training: a model and its predictions, or neither after a refusal."""

    release: Release
    model: Model | None = None
    prediction: Array | None = None

    def difference(self, other: "Trained", slack: float = 0) -> Difference | None:
        """Numbers must be equal, or within the share `slack` of the largest of their kind."""
        if self.model is None or other.model is None:
            return (
                None
                if self.model is other.model
                else Difference("model.shape", "the acceptance of the set-up")
            )
        if found := _in_models(self.model, other.model, slack):
            return found
        if self.prediction is None or other.prediction is None:
            return None
        moved = unequal(self.prediction.ravel(), other.prediction.ravel(), slack).any()
        return Difference("objective.link", "the predictions of equal models") if moved else None


def first_in_trees(old: Model, new: Model, trees: range, slack: float = 0) -> Difference | None:
    for index in trees:
        before, after = old.trees[index], new.trees[index]
        # Nodes are paired by their place, since their ids depend on the order of growth.
        a, b = (np.concatenate(tree.levels()) for tree in (before, after))
        a, b = a[: len(b)], b[: len(a)]  # past the first difference in shape, the pairs mean nothing
        rules, whats, differs = zip(*_node_tests(before, after, a, b, slack), strict=True)
        for pair, test in np.argwhere(np.column_stack(differs))[:1]:
            return Difference(rules[test], whats[test], tree=index, node=int(b[pair]), old_node=int(a[pair]))
    return None


def unequal(old: Array, new: Array, slack: float = 0) -> Array:
    largest = np.abs(old[np.isfinite(old)]).max(initial=0)
    return ~np.isclose(old.astype(f64), new, rtol=0, atol=slack * largest, equal_nan=True)


def change_by_row(old: Any, new: Any) -> Array:
    """The largest change of any output. Becoming NaN is an infinite one."""
    with np.errstate(invalid="ignore"):
        change = np.where(unequal(old, new), np.abs(old.astype(f64) - new), 0)
    return np.where(np.isnan(change), np.inf, change).reshape(len(old), -1).max(axis=1)


def _in_models(old: Model, new: Model, slack: float) -> Difference | None:
    def first(rule: str, what: str, before: Array, after: Array) -> Difference | None:
        if before.shape != after.shape:
            return Difference(rule, f"the size of {what}", before.size, after.size)
        places = np.flatnonzero(unequal(before, after, slack))
        return Difference(rule, what, before.flat[places[0]], after.flat[places[0]]) if len(places) else None

    def intercept(model: Model) -> Array:
        return np.broadcast_to(model.base_score, model.num_outputs)

    def weights(model: Model) -> Array:
        return np.ones(len(model.trees)) if model.tree_weights is None else model.tree_weights

    found = first("intercept.value", "the intercept", intercept(old), intercept(new))
    if old.linear is not None and new.linear is not None:
        return found or first("linear.weights", "the linear weights", old.linear, new.linear)
    found = found or first_in_trees(old, new, range(min(len(old.trees), len(new.trees))), slack)
    return found or first("dart.weights", "the weights of the trees", weights(old), weights(new))


def _node_tests(old: Tree, new: Tree, a: Array, b: Array, slack: float) -> Iterator[tuple[str, str, Array]]:
    """For each thing that can differ, at which of the pairs of nodes (a, b) it does."""
    split = old.left[a] >= 0
    yield "split.best", "whether to split", split != (new.left[b] >= 0)
    yield "split.best", "the feature to split on", split & (old.feature[a] != new.feature[b])
    yield "split.threshold", "the threshold", old.threshold[a] != new.threshold[b]
    if old.categories or new.categories:
        sets = ((old.categories.get(i, ()), new.categories.get(j, ())) for i, j in zip(a, b, strict=True))
        yield "split.partition", "the set of categories", ~np.array([np.array_equal(*pair) for pair in sets])
    turned = old.default_left[a] != new.default_left[b]
    yield "split.default-direction", "the way of missing values", split & turned
    yield "leaf.value", "the leaf value", unequal(old.value[a], new.value[b], slack).any(axis=1)
    if old.cover is not None and new.cover is not None and old.gain is not None and new.gain is not None:
        share, cover, gain = max(slack, STATISTICS_SHARE), old.cover[a].astype(f64), old.gain[a].astype(f64)
        scores = np.abs(gain) + 2 * (cover + 1) * np.square(old.weight[a], dtype=f64).sum(axis=1)
        yield "node.cover", "the cover", np.abs(cover - new.cover[b]) > share * cover
        yield "split.gain", "the gain", split & (np.abs(gain - new.gain[b]) > share * scores)

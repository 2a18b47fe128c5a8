"""Walking rows through trees. A margin is the start plus each tree's leaf, rounded after every addition."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.features import Dense, Features
from refimpl.model import Model, Tree

WALKS = 2**15  # (tree, row) pairs that move together: their temporaries stay in cache
TREES_TOGETHER = 16  # at least so many trees share one pass over a chunk of rows
BUFFER = 2**22  # cells, when sparse rows are spread out
WAYS = 3  # left, right, missing


class Forest:
    """Trees laid end to end. Node n owns the slots 3n, 3n + 1 and 3n + 2, one for each way out of it."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        def joined(field: str) -> Array:
            return np.concatenate([getattr(tree, field) for tree in trees])

        sizes = [len(tree.left) for tree in trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        left, right, first = joined("left"), joined("right"), np.repeat(self.roots, sizes)
        children = np.stack([left, right, np.where(joined("default_left"), left, right)]) + first
        self.next = WAYS * np.where(left < 0, np.arange(len(left)), children).T.ravel()
        self.feature = np.where(left < 0, -1, joined("feature").astype(np.intp)).repeat(WAYS)
        self.threshold = joined("threshold").repeat(WAYS)
        self.value = joined("value")
        sets = {
            root + node: codes
            for root, tree in zip(self.roots.tolist(), trees, strict=True)
            for node, codes in tree.categories.items()
        }
        # Every (categorical node, code) pair gets one number; the last code of a node stands for all others.
        self.members = None
        if sets:
            codes = np.concatenate([*sets.values()]).astype(np.intp)
            self.other_code = codes.max(initial=0) + 1
            bases = np.arange(len(sets)) * (self.other_code + 1)
            self.members = codes + bases.repeat([len(each) for each in sets.values()])
            self.set_base = np.full(len(self.next), -1)
            self.set_base[WAYS * np.array([*sets])] = bases

    def step(self, slots: Array, values: Array) -> Array:
        """The slot of the child to which each value goes."""
        way = (values >= self.threshold.take(slots)).view(np.uint8)
        if self.members is not None:
            bases = self.set_base.take(slots)
            asked = np.flatnonzero(bases >= 0)
            codes = values.take(asked)
            codes = np.where(codes >= 0, np.minimum(codes, self.other_code), self.other_code).astype(np.intp)
            way.put(asked, np.isin(bases.take(asked) + codes, self.members))
        if (missing := np.isnan(values)).any():
            way = np.maximum(way, missing.view(np.uint8) * np.uint8(2))
        return self.next.take(slots + way)

    def walk(self, slots: Array, rows: Array, features: Features) -> Array:
        """The slot of the leaf that each row reaches from its slot. Leaves lead to themselves."""
        while True:
            feature = self.feature.take(slots)
            moving = feature >= 0
            if 2 * np.count_nonzero(moving) <= moving.size:
                break
            slots = self.step(slots, features.at(rows, feature))
        if moving.any():
            slots[moving] = self.walk(slots[moving], np.broadcast_to(rows, slots.shape)[moving], features)
        return slots


def _chunks(features: Features, forest: Forest) -> Iterator[tuple[int, Array, Features]]:
    """Runs of rows: the number of the first, their places in a table, and that table.

    Sparse rows are spread over a dense buffer of the features in use, to which `forest` is renumbered.
    """
    count, size = features.shape[0], max(1, WALKS // len(forest.roots))
    splits = forest.feature >= 0
    if isinstance(features, Dense) or not splits.any():
        for first in range(0, count, size):
            yield first, np.arange(first, min(first + size, count)), features
        return
    used, forest.feature[splits] = np.unique(forest.feature[splits], return_inverse=True)
    size = max(1, min(size, count, BUFFER // len(used)))
    rows, values = zip(*map(features.column, used.tolist()), strict=True)
    chunk, place = np.divmod(np.concatenate(rows), size)
    order = np.argsort(chunk.astype(np.min_scalar_type(count // size)), kind="stable")
    cells = (place * len(used) + np.arange(len(used)).repeat(list(map(len, rows))))[order]
    stored, ends = np.concatenate(values)[order], np.bincount(chunk, minlength=count // size + 1).cumsum()
    buffer = np.full((size, len(used)), np.nan, f32)
    for first, (begin, end) in zip(range(0, count, size), pairwise([0, *ends]), strict=False):
        buffer.put(cells[begin:end], stored[begin:end])
        yield first, np.arange(min(size, count - first)), Dense(buffer)
        buffer.put(cells[begin:end], np.nan)


def _walks(trees: Sequence[Tree], features: Features) -> Iterator[tuple[Forest, slice, slice, Array]]:
    """Batches of trees, in order, and chunks of rows, with the forest's leaf for each (tree, row)."""
    batch = max(TREES_TOGETHER, WALKS // max(features.shape[0], 1))
    for first in range(0, len(trees), batch):
        forest = Forest(trees[first : first + batch])
        for start, rows, table in _chunks(features, forest):
            slots = forest.walk(WAYS * forest.roots[:, None].repeat(len(rows), axis=1), rows, table)
            yield forest, slice(first, first + batch), slice(start, start + len(rows)), slots // WAYS


def leaves(trees: Sequence[Tree], features: Features) -> Array:
    """The id of the leaf that each row reaches in each tree: (trees, rows)."""
    result = np.empty((len(trees), features.shape[0]), np.intp)
    for forest, batch, rows, nodes in _walks(trees, features):
        result[batch, rows] = nodes - forest.roots[:, None]
    return result


def leaf_ids(tree: Tree, features: Features) -> Array:
    return leaves([tree], features)[0]


def tree_margin(model: Model, features: Features, start: Array, trees: range | None = None) -> Array:
    """`start`, of shape (rows, outputs), plus `trees`: all of them by default."""
    margin = np.array(start, f32)
    chosen = np.array(range(len(model.trees)) if trees is None else trees, np.intp)
    outputs = np.array([model.tree_output[index] for index in chosen])
    for output in np.unique(outputs):
        own = chosen[outputs == output]
        for forest, batch, rows, nodes in _walks([model.trees[index] for index in own], features):
            terms = forest.value.take(nodes, axis=0)
            if model.tree_weights is not None:
                terms *= model.tree_weights[own[batch], None, None]
            total = margin[rows, output : output + terms.shape[2]]
            if len(terms) > total.size:
                terms[0] += total
                total[:] = terms.cumsum(axis=0)[-1]
            else:
                for term in terms:
                    total += term
    return margin

"""What a trained model holds, whichever release or file it came from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from refimpl.arrays import Array


@dataclass
class Tree:
    """One entry per node id. A row goes left if x < threshold, or if its category is not in the node's set."""

    left: Array  # -1 at a leaf
    right: Array  # -1 at a leaf
    parent: Array  # -1 at the root
    feature: Array  # 0 at a leaf, unless it was a split until it was pruned
    threshold: Array  # float32; 0 at a leaf and at a categorical split
    default_left: Array  # bool: where a missing value goes
    value: Array  # float32 (nodes, outputs): what a leaf predicts, eta included; 0 at a split
    weight: Array  # float32 (nodes, outputs): the file's base_weights
    gain: Array | None  # float32; None where the file has no statistics
    cover: Array | None  # float32 sum of hessians, over all outputs
    deleted: Array  # bool: pruned away, but still holding its id
    categories: dict[int, Array] = field(default_factory=dict)  # node -> ascending codes that go right
    pruned_categories: dict[int, Array] = field(default_factory=dict)  # these linger in the file, unused

    @property
    def is_leaf(self) -> Array:
        return (self.left < 0) & ~self.deleted

    def levels(self) -> list[Array]:
        """The ids of the nodes at each depth, ordered from left to right."""
        levels = [np.zeros(1, np.intp)]
        while len(splits := levels[-1][self.left[levels[-1]] >= 0]):
            levels.append(np.stack([self.left[splits], self.right[splits]], axis=1).ravel())
        return levels


@dataclass
class Model:
    """The margin of output k is start(base_score)[k] + Σ tree_weights[i]·trees[i](x), or a linear function."""

    objective: dict[str, Any]  # as in the file: its name and its own parameters
    base_score: Array  # float32, before the link; one value, or one per output
    num_feature: int
    num_class: int = 0
    num_target: int = 1
    boost_from_average: bool = True
    num_parallel_tree: int = 1
    trees: list[Tree] = field(default_factory=list)
    tree_output: list[int] = field(default_factory=list)  # the output each tree adds to; 0 for vector leaves
    round_starts: list[int] = field(default_factory=lambda: [0])  # first tree of each round, then the count
    tree_weights: Array | None = None  # float32; None without dropout
    linear: Array | None = None  # gblinear: float32 (features + 1, outputs), the biases last
    feature_names: list[str] | None = None
    feature_types: list[str] | None = None
    category_names: dict[int, list[Any]] = field(default_factory=dict)  # feature -> the name of each code
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def num_outputs(self) -> int:
        return max(self.num_class, self.num_target)

    @property
    def num_rounds(self) -> int:
        """gblinear counts its rounds here too, each with no tree."""
        return len(self.round_starts) - 1

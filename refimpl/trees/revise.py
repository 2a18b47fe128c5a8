"""The updaters that change a finished tree: `prune` and `refresh`."""

import copy

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.model import Tree
from refimpl.params import Params
from refimpl.trees.gain import Gain


def prune(tree: Tree, leaves: Array, params: Params, eta: np.float32) -> tuple[Tree, Array]:
    """From the bottom up, a split over two leaves goes if its gain is below γ or it lies too deep."""
    tree = copy.deepcopy(tree)
    if tree.gain is None:
        raise InputError("updater: prune needs a model with gains")
    for depth, level in reversed(list(enumerate(tree.levels()))):
        splits = level[tree.left[level] >= 0]
        splits = splits[(tree.left[tree.left[splits]] < 0) & (tree.left[tree.right[splits]] < 0)]
        splits = splits[(tree.gain[splits] < params.gamma) | (0 < params.max_depth <= depth)]
        children = np.append(tree.left[splits], tree.right[splits])
        tree.deleted[children], tree.default_left[children], tree.feature[children] = True, True, 0
        tree.left[splits], tree.right[splits], tree.threshold[splits] = -1, -1, 0
        tree.value[splits] = eta * tree.weight[splits]
        for node in tree.categories.keys() & splits.tolist():
            tree.pruned_categories[node] = tree.categories.pop(node)
    while tree.deleted[leaves].any():
        leaves = np.where(tree.deleted, tree.parent, np.arange(len(tree.left)))[leaves]
    return tree, leaves


def refresh(tree: Tree, leaves: Array, pairs: Array, formula: Gain, eta: np.float32) -> Tree:
    """The same splits, with statistics and perhaps leaves from new gradients. `leaves` has each row's leaf."""
    tree = copy.deepcopy(tree)
    sums = np.zeros((len(tree.left), 1), complex)
    nodes, addends = leaves, pairs[:, 0]
    levels = tree.levels()
    for level in reversed(levels):  # every node adds its own rows, in their order
        here = np.isin(nodes, level)
        np.add.at(sums[:, 0], nodes[here], addends[here])
        nodes = np.where(here, tree.parent[nodes], nodes)
    live = np.concatenate(levels)
    splits, score = live[tree.left[live] >= 0], formula.best_score(sums)[:, 0]
    assert tree.gain is not None and tree.cover is not None
    tree.weight[live], tree.cover[live] = formula.optimum(sums[live]).astype(f32), sums[live, 0].imag
    tree.gain[splits] = score[tree.left[splits]] + score[tree.right[splits]] - score[splits]
    if formula.params.refresh_leaf:
        tree.value[tree.is_leaf] = tree.weight[tree.is_leaf] * eta
    return tree

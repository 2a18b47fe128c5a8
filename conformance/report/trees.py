"""A tree as a finding holds it: plain nodes, cut down to those worth drawing."""

from collections.abc import Sequence

from conformance.report.wording import shown
from conformance.results import Json
from refimpl.model import Tree

_MOST_NODES, _MOST_ABREAST = 15, 4  # a larger tree is cut down


def drawn_tree(
    tree: Tree, feature_names: Sequence[str] | None = None, focus: int | None = None
) -> list[Json]:
    """The nodes, parents first. A large tree keeps the path to `focus`, and the children along it.

    A split whose children are left out has `left` null and `folded` true.
    """
    levels = tree.levels()
    reachable = [int(node) for level in levels for node in level]
    if len(reachable) <= _MOST_NODES and max(map(len, levels)) <= _MOST_ABREAST:
        opened = set(reachable)
    elif focus in reachable:
        opened = set()
        while focus is not None and focus >= 0:
            opened.add(focus)
            focus = int(tree.parent[focus])
    else:
        opened = {int(node) for level in levels[:2] for node in level}
    visible = [node for node in reachable if node == 0 or int(tree.parent[node]) in opened]
    return [_node(tree, node, feature_names, node in opened) for node in visible]


def condition(tree: Tree, node: int, feature_names: Sequence[str] | None = None) -> str:
    """What sends a row left at a split."""
    feature = int(tree.feature[node])
    name = feature_names[feature] if feature_names else f"f{feature}"
    if node in tree.categories:
        return f"{name} not in {shown(tree.categories[node].tolist())}"
    return f"{name} < {shown(tree.threshold[node])}"


def leaf_text(tree: Tree, node: int) -> str:
    value = tree.value[node].tolist()
    return shown(value[0] if len(value) == 1 else value)


def _node(tree: Tree, node: int, feature_names: Sequence[str] | None, opened: bool) -> Json:
    split = bool(tree.left[node] >= 0)
    return {
        "id": node,
        "left": int(tree.left[node]) if split and opened else None,
        "right": int(tree.right[node]) if split and opened else None,
        "label": condition(tree, node, feature_names) if split else f"leaf {leaf_text(tree, node)}",
        "default_left": bool(tree.default_left[node]) if split else None,
        "gain": float(tree.gain[node]) if split and tree.gain is not None else None,
        "cover": None if tree.cover is None else float(tree.cover[node]),
        "folded": split and not opened,
    }

"""Why did this row get this score?"""

from collections.abc import Iterator

import numpy as np

from conformance.report.trees import leaf_text
from conformance.report.wording import shown
from conformance.user_models.scores import Scoring
from refimpl.arrays import Array
from refimpl.errors import InputError
from refimpl.features import Dense
from refimpl.linear import linear_margin
from refimpl.model import Tree
from refimpl.predict import leaves, tree_margin


def trace(scoring: Scoring, row: int) -> list[str]:
    """The row's start, its path through each tree, its margin and its prediction, as lines of text."""
    model, matrix = scoring.model, scoring.dataset.matrix
    if not 0 <= row < matrix.num_row():
        raise InputError(f"trace: there is no row {row}; the data has {matrix.num_row()}, counted from 0")
    features = np.arange(model.num_feature)
    one = Dense(matrix.features.at(np.full_like(features, row), features)[None])
    names = model.feature_names or [f"f{feature}" for feature in features]
    margin = scoring.predictor.start[row : row + 1]
    origin = (
        "base margin"
        if matrix.base_margin is not None
        else f"intercept, base_score {_text(model.base_score)}"
    )
    lines = [
        f"Row {row} (the first is 0), model of xgboost {scoring.release}",
        f"start {_text(margin)} ({origin})",
    ]
    if model.linear is not None:
        lines.append(f"bias {_text(model.linear[-1])}")
        for name, x, weight in zip(names, one.values[0], model.linear, strict=False):
            lines.append(
                f"{name} is missing"
                if np.isnan(x)
                else f"{name} = {shown(x)} × {_text(weight)} = {_text(x * weight)}"
            )
        margin = linear_margin(model.linear, one, margin)
    for index, leaf in enumerate(leaves(model.trees[: len(scoring.trees)], one)[:, 0]):
        tree, margin = model.trees[index], tree_margin(model, one, margin, range(index, index + 1))
        output = f", output {model.tree_output[index]}" if tree.value.shape[1] < model.num_outputs else ""
        weight = "" if model.tree_weights is None else f" × weight {shown(model.tree_weights[index])}"
        lines += [f"tree {index}{output}", *_path(tree, leaf, one.values[0], names, scoring)]
        lines.append(f"  node {leaf}: leaf {leaf_text(tree, leaf)}{weight}, sum {_text(margin)}")
    prediction = scoring.predictor.transform(margin)
    return [*lines, f"margin {_text(margin)}", f"link {_link(scoring)}", f"prediction {_text(prediction)}"]


def _path(tree: Tree, leaf: int, values: Array, names: list[str], scoring: Scoring) -> Iterator[str]:
    path = [leaf]
    while tree.parent[path[-1]] >= 0:
        path.append(tree.parent[path[-1]])
    for node, child in zip(path[:0:-1], path[-2::-1], strict=True):
        feature, left = tree.feature[node], tree.left[node] == child
        name, x = names[feature], values[feature]
        if np.isnan(x):
            reason = f"{name} is missing"
        elif node in tree.categories:
            known = dict(
                enumerate(
                    scoring.dataset.coder.names.get(name) or scoring.model.category_names.get(feature, [])
                )
            )
            members = [known.get(code, code) for code in tree.categories[node].tolist()]
            reason = f"{name} = {shown(known.get(int(x), x))} is {'not ' if left else ''}in {shown(members)}"
        else:
            reason = f"{name} = {shown(x)} {'<' if left else '>='} {shown(tree.threshold[node])}"
        yield f"  node {node}: {reason}, so {'left' if left else 'right'}"


def _link(scoring: Scoring) -> str:
    name = scoring.predictor.objective.name
    return f"{next((link for link, names in LINKS.items() if name in names), 'identity')} ({name})"


def _text(values: Array) -> str:
    numbers = [shown(value) for value in values.ravel()]
    return numbers[0] if len(numbers) == 1 else f"[{', '.join(numbers)}]"


LINKS = {
    "sigmoid": ("reg:logistic", "binary:logistic"),
    "exp": ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"),
    "softmax": ("multi:softprob",),
    "the class with the largest margin": ("multi:softmax",),
    "1 if the margin is above 0": ("binary:hinge",),
    "identity, sorted in releases that keep quantiles from crossing": ("reg:quantileerror",),
    "the first margin, then a running sum of softplus": ("reg:expectileerror",),
}

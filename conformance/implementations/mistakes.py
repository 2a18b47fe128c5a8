"""The reference's scoring, with the mistakes that ports often make, to see which gives a predictor's scores."""

import copy
import json
from collections.abc import Callable
from itertools import combinations

import numpy as np

from conformance import bounds
from refimpl.arrays import Array, f32
from refimpl.boosting import Trainer
from refimpl.data import DMatrix
from refimpl.features import Dense
from refimpl.linear import linear_margin
from refimpl.model_file import read_model
from refimpl.objectives import saved_params
from refimpl.params import parse_params
from refimpl.predict import tree_margin


class Scoring:
    def __init__(self, text: str, rows: Array) -> None:
        self.model, release = read_model(json.loads(text))
        params = parse_params(saved_params(self.model.objective) | {"num_class": self.model.num_class})
        trainer = Trainer(params, release)
        self.rows, self.start = rows, trainer.start(self.model, DMatrix(rows))
        self.link: Callable[[Array], Array] = trainer.objective.transform

    def margin(self) -> Array:
        if self.model.linear is not None:
            return linear_margin(self.model.linear, Dense(self.rows), self.start)
        return tree_margin(self.model, Dense(self.rows), self.start)

    @np.errstate(all="ignore")
    def scores(self) -> Array:
        return self.link(self.margin())

    def margin_bound(self) -> float:
        """For any order and precision of the sum: each addition rounds at no more than the terms' total size."""
        if self.model.linear is None:
            terms = [np.abs(tree.value).max() for tree in self.model.trees]
        else:
            terms = np.abs(self.model.linear).max(axis=1) * [*np.abs(np.nan_to_num(self.rows)).max(axis=0), 1]
        size = 1 + np.abs(self.start).max() + sum(terms)  # the 1 is for the inverse link
        return float(len(terms) * bounds.ROUNDING * size + bounds.rounding(size))

    def bound(self) -> Array:
        """The margin's bound, carried through the link: a class that is decided within it may go either way."""
        margin, scores, error = self.margin(), self.scores(), self.margin_bound()
        bound = bounds.rounding(np.maximum(np.abs(scores), 1))
        for shift in error * np.eye(margin.shape[1], dtype=f32):
            bound += np.maximum(*(np.abs(self.link(f32(margin + way)) - scores) for way in (shift, -shift)))
        return bound


Mistake = Callable[[Scoring], None]


def _replacing(field: str, value: Callable[[Scoring], object]) -> Mistake:
    return lambda scoring: setattr(scoring, field, value(scoring))


def _starting_at(value: Callable[[Scoring], object]) -> Mistake:
    return _replacing("start", lambda scoring: np.full_like(scoring.start, value(scoring)))


def _in_model(field: str, value: Callable[..., object]) -> Mistake:
    return lambda scoring: setattr(scoring.model, field, value(scoring.model))


def _in_trees(field: str, value: Callable[..., object]) -> Mistake:
    def mistake(scoring: Scoring) -> None:
        for tree in scoring.model.trees:
            setattr(tree, field, value(tree))

    return mistake


def _step_up(threshold: Array, where: Array | bool = True) -> Array:
    return np.where(where, np.nextafter(threshold, f32(np.inf)), threshold)


def _swap_category_sides(scoring: Scoring) -> None:
    for tree in scoring.model.trees:
        nodes = list(tree.categories)
        tree.left[nodes], tree.right[nodes] = tree.right[nodes], tree.left[nodes]
        tree.default_left[nodes] ^= True


def _sum_outputs(scoring: Scoring) -> None:
    scoring.model.tree_output = [0] * len(scoring.model.trees)
    scoring.start[:, 1:], scoring.link = 0, np.asarray


def _leave_unsorted(scoring: Scoring) -> None:
    if scoring.model.objective["name"] == "reg:quantileerror":
        scoring.link = np.asarray


MISTAKES: dict[str, Mistake] = {
    "each row's quantiles are not sorted": _leave_unsorted,
    "the link is missing": _replacing("link", lambda _: np.asarray),
    "DART's tree weights are ignored": _in_model("tree_weights", lambda _: None),
    "the intercept is dropped": _starting_at(lambda _: 0),
    "the intercept is taken to be 0.5": _starting_at(lambda _: 0.5),
    "base_score is added as it is, without the inverse link": _starting_at(lambda s: s.model.base_score),
    "the first output's intercept is used for all": _starting_at(lambda s: s.start[0, 0]),
    "the trees of all outputs are added to the first": _sum_outputs,
    "trees are dealt to the outputs in turn, not by tree_info": _in_model(
        "tree_output",
        lambda model: [index % (max(model.tree_output) + 1) for index in range(len(model.trees))],
    ),
    "a value equal to the threshold goes left (<= in place of <)": _in_trees(
        "threshold", lambda tree: _step_up(tree.threshold)
    ),
    "thresholds are read as float64, not rounded to float32": _in_trees(
        "threshold",
        lambda tree: _step_up(tree.threshold, tree.threshold.astype(str).astype(float) > tree.threshold),
    ),
    "a missing value always goes left": _in_trees("default_left", lambda tree: tree.left >= 0),
    "a missing value always goes right": _in_trees("default_left", lambda tree: tree.left < 0),
    "a missing value is read as 0": _replacing("rows", lambda s: np.nan_to_num(s.rows)),
    "the listed categories go left, not right": _swap_category_sides,
    "category codes are compared with a threshold": _in_trees("categories", lambda _: {}),
}


def likely_cause(scoring: Scoring, observed: Array) -> str | None:
    """The one mistake, or the two, with which every row scores as `observed`."""
    bound = scoring.bound().max(axis=1, keepdims=True)
    for names in [*combinations(MISTAKES, 1), *combinations(MISTAKES, 2)]:
        mistaken = copy.deepcopy(scoring)
        for name in names:
            MISTAKES[name](mistaken)
        scores = mistaken.scores()
        if scores.shape == observed.shape and np.all(
            np.abs(scores - observed) <= 4 * np.maximum(bound, bounds.rounding(scores))
        ):
            return "; and ".join(names)
    return None

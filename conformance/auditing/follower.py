"""Boosting with the model's own trees: the reference's margins, gradients and draws, but none of its trees."""

from collections.abc import Callable, Container

import numpy as np

from conformance import bounds
from conformance.auditing.record import Audit, Recorder
from conformance.auditing.route import Route
from conformance.auditing.tree import audit_tree
from refimpl.arrays import Array
from refimpl.boosting import CustomGradient, Trainer
from refimpl.data import DMatrix
from refimpl.model import Model, Tree
from refimpl.params import Params
from refimpl.releases import Release
from refimpl.trees.grow import Task
from refimpl.trees.round import Round


class Follower(Trainer):
    def __init__(
        self, audited: Model, data: DMatrix, params: Params, release: Release, custom: CustomGradient | None
    ) -> None:
        super().__init__(params, release)
        self.audited, self.data, self.custom, self.audit = audited, data, custom, Audit()
        self.on_gpu = "given cuts" in data.cache
        self.own = self.prepare(data, estimate_intercept=custom is None)
        self._verifies: Container[int] = ()

    @np.errstate(all="ignore")
    def check_intercept(self) -> None:
        """Then go on from the model's own, so that a wrong one is a single finding."""
        expected, observed = np.broadcast_arrays(self.own.base_score, self.audited.base_score)
        size = (
            0.0
            if self.data.label is None or not self.own.boost_from_average
            else float(np.abs(self.data.label).mean())
        )
        bound = bounds.intercept(self.objective, expected, size)
        Recorder(self.audit).compare(
            "intercept.value", "the intercept", None, expected, observed, bound, np.inf
        )
        self.own.base_score = self.audited.base_score

    def follow(
        self, rounds: range, verifies: Container[int], faulty_trees: int, done: Callable[[], None]
    ) -> None:
        """Verify the trees of the rounds in `verifies`; stop early after `faulty_trees` that differ."""
        self._verifies = verifies
        for iteration in rounds:
            self.step(self.data, iteration, self.custom)
            done()
            if (
                self.audit.findings
                and len({each.tree for each in self.audit.findings} - {None}) >= faulty_trees
            ):
                return

    def new_tree(self, round: Round, task: Task, outputs: slice) -> tuple[Tree, Array]:
        index = len(self.own.trees)
        tree = self.audited.trees[index]
        if self.own.num_rounds in self._verifies:
            audit, leaves = audit_tree(
                tree, index, round, task, outputs, self.custom is not None, self.on_gpu
            )
            self.audit.extend(audit)
        else:
            leaves = Route(tree, task, self.data.features).leaves
        return tree, round.counted(tree, leaves, task)

    @np.errstate(all="ignore")
    def check_tree_weights(self) -> None:
        ones = np.ones(len(self.own.trees))
        expected, observed = (
            ones if each.tree_weights is None else each.tree_weights for each in (self.own, self.audited)
        )
        found = Audit()
        bound = self.own.num_rounds * bounds.rounding(expected) / bounds.FORMULA_ROUNDINGS
        if self.own.tree_weights is not None or self.audited.tree_weights is not None:
            Recorder(found).compare(
                "dart.weights", "the weight", np.arange(len(ones)), expected, observed, bound, np.inf
            )
        for finding in found.findings:
            finding.tree, finding.node = finding.node, None
        if found.findings and self.audited.attributes.get("best_iteration") == str(self.own.num_rounds - 1):
            why = "the model was cut at its best round, and its DART weights also reflect the rounds that were cut"
            found = Audit(unchecked=[why])
        self.audit.extend(found)

    @np.errstate(all="ignore")
    def check_linear_weights(self, one_thread: bool) -> None:
        expected, observed, features = self.own.linear, self.audited.linear, self.data.features
        assert expected is not None and observed is not None
        columns = (features.column(feature)[1] for feature in range(features.shape[1]))
        sizes = np.array(
            [*(np.sqrt(np.square(each, dtype=float).sum() / max(len(each), 1)) for each in columns), 1]
        )
        found, bound = Audit(nodes=expected.size), bounds.linear_weights(expected, sizes, self.own.num_rounds)
        Recorder(found).compare("linear.weights", "the coefficient", None, expected, observed, bound, np.inf)
        if found.findings and self.params.updater == ("shotgun",) and not one_thread:
            why = "shotgun on several threads is a race with no single result; if it ran on one, give nthread = 1"
            found = Audit(unchecked=[f"{found.findings[0].summary}, but {why}"])
        elif found.findings and self.linear_updater and self.linear_updater.order_is_arbitrary:
            found = Audit(unchecked=["thrifty met tied steps, whose order the C++ library decides"])
        self.audit.extend(found)

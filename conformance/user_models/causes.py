"""Why two releases train different models: the quirks that turn the reference's old result into its new one."""

from collections.abc import Callable
from copy import copy

import numpy as np

from conformance.results import Cause
from conformance.user_models.differences import Difference, Trained, first_in_trees
from conformance.user_models.scores import predictions
from refimpl.boosting import Trainer
from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.model import Model
from refimpl.objectives import make_objective
from refimpl.params import Params
from refimpl.releases import Quirk, Release, Watched

# Another maths library moves exp, log and tanh by a step or two, and sums of gradients with them.
LIBM_SLACK = 64 * float(np.finfo(np.float32).eps)


class Search:
    def __init__(
        self, data: DMatrix, params: Params, rounds: int, progress: Callable[[int, int], None]
    ) -> None:
        self.data, self.params, self.rounds, self.progress = data, params, rounds, progress
        self._asked: set[Quirk] = set()

    def causes(self, old: Trained, new: Trained) -> list[Cause]:
        """`old` and `new` come from the real releases, and differ."""
        try:
            return self._causes(old, new)
        except NotModelledError as error:
            return [Cause(None, f"The reference cannot train this set-up: {error}")]

    def _causes(self, old: Trained, new: Trained) -> list[Cause]:
        start, target = self._train(old.release), self._train(new.release)
        unexplained, agreed = [], self.rounds
        for ours, real in ((start, old), (target, new)):
            if gap := ours.difference(real, self._slack(real)):
                summary = f"The reference and xgboost {real.release} part at {gap.place}."
                unexplained.append(
                    Cause(None, f"{summary} No quirk accounts for what differs from there on.")
                )
                agreed = min(agreed, _rounds_before(gap, real.model))
        if agreed < 0:
            return unexplained
        if agreed < self.rounds:  # causes count only as far as the reference is true to both releases
            self.rounds = agreed
            start, target = self._train(old.release), self._train(new.release)
        if not start.difference(target):
            return unexplained or [Cause(None, "The reference gives one result for both releases.")]
        suspects = [
            quirk for quirk in Quirk if quirk in self._asked & (old.release.quirks ^ new.release.quirks)
        ]
        needed = self._needed(old.release, suspects, target)
        return [_cause(quirk, old.release, gap) for quirk, gap in needed] + unexplained

    def _needed(self, old: Release, suspects: list[Quirk], target: Trained) -> list[tuple[Quirk, Difference]]:
        """Switching all `suspects` gives the target. Leave out groups of them, halving those that matter."""
        switched, groups, needed = set(suspects), [suspects], []
        while groups:
            group = groups.pop()
            trial = self._train(old.toggled(*switched - {*group}), target.model)
            gap = trial.difference(target)
            if not gap:
                switched -= {*group}
            elif len(group) > 1:
                groups += [group[len(group) // 2 :], group[: len(group) // 2]]
            else:
                needed.append((group[0], gap))
        return sorted(needed, key=lambda pair: (_rounds_before(pair[1], target.model), pair[1].node or 0))

    def _train(self, release: Release, target: Model | None = None) -> Trained:
        """Stops at the first tree that is not that of `target`."""
        data = copy(self.data)
        data.cache = {}
        try:
            trainer = Trainer(self.params, Watched(release.version, release.quirks, self._asked))
            model = trainer.prepare(data)
            for done in range(self.rounds):
                self.progress(done, self.rounds)
                trainer.step(data, done)
                if target and first_in_trees(model, target, range(*model.round_starts[-2:])):
                    return Trained(release, model)
        except NotModelledError:
            raise
        except InputError:
            return Trained(release)
        return Trained(release, model, predictions(model, trainer.release, data))

    def _slack(self, real: Trained) -> float:
        return (
            0 if not real.model or make_objective(self.params, real.release).exact_arithmetic else LIBM_SLACK
        )


def _rounds_before(gap: Difference, model: Model | None) -> int:
    """How many rounds are alike before `gap`: -1 if not even the intercept is."""
    if model is None or gap.rule in ("intercept.value", "model.shape"):
        return -1
    if gap.tree is None:
        return model.num_rounds if gap.rule == "objective.link" else 0
    return int(np.searchsorted(model.round_starts, gap.tree, "right")) - 1


def _cause(quirk: Quirk, old: Release, gap: Difference) -> Cause:
    side = "Only the old release" if quirk in old else "Only the new release"
    return Cause(quirk.id, f"{quirk.summary} {side} does this, and it first shows in {gap.place}.")

"""Why two releases train different models: the quirks that turn the reference's old result into its new one."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from conformance.results import Cause
from conformance.user_models.differences import Difference, first_difference, first_in_trees, unequal
from refimpl.arrays import Array
from refimpl.boosting import Trainer
from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.linear import linear_margin
from refimpl.model import Model
from refimpl.objectives import make_objective
from refimpl.params import Params
from refimpl.predict import tree_margin
from refimpl.releases import Quirk, Release

# Another maths library moves exp, log and tanh by a step or two, and sums of gradients with them.
LIBM_SLACK = 64 * float(np.finfo(np.float32).eps)


@dataclass
class Trained:
    """What came of training: a model and its predictions, or a refusal."""

    release: Release
    model: Model | None = None
    prediction: Array | None = None

    def difference(self, other: "Trained", slack: float = 0) -> Difference | None:
        if self.model is None or other.model is None:
            words = ["refuses" if each.model is None else "trains" for each in (self, other)]
            return (
                None if self.model is other.model else Difference("model.shape", "whether it trains", *words)
            )
        if found := first_difference(self.model, other.model, slack):
            return found
        if self.prediction is None or other.prediction is None:
            return None
        changed = np.count_nonzero(unequal(self.prediction.ravel(), other.prediction.ravel(), slack))
        return Difference("leaf.value", "the predictions of equal models", None, None) if changed else None


@dataclass(frozen=True, eq=False)
class _Watched(Release):
    """Notes each quirk that is asked about. No other one can have any effect."""

    asked: set[Quirk] = field(default_factory=set)
    __hash__ = object.__hash__

    def __contains__(self, quirk: Quirk) -> bool:
        self.asked.add(quirk)
        return quirk in self.quirks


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
                summary = (
                    f"The reference does not give the result of xgboost {real.release} from {gap.place} on."
                )
                unexplained.append(Cause(None, f"{summary} No quirk accounts for what differs after that."))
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
            trainer = Trainer(self.params, _Watched(release.version, release.quirks, self._asked))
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
        start = trainer.start(model, data)
        if model.linear is None:
            margin = tree_margin(model, data.features, start)
        else:
            margin = linear_margin(model.linear, data.features, start)
        with np.errstate(all="ignore"):
            return Trained(release, model, trainer.objective.transform(margin))

    def _slack(self, real: Trained) -> float:
        return (
            0 if not real.model or make_objective(self.params, real.release).exact_arithmetic else LIBM_SLACK
        )


def _rounds_before(gap: Difference, model: Model | None) -> int:
    """How many rounds are alike before `gap`: -1 if not even the intercept is."""
    if model is None or gap.rule in ("intercept.value", "model.shape"):
        return -1
    if gap.tree is None:
        return model.num_rounds if gap.rule == "leaf.value" else 0
    return int(np.searchsorted(model.round_starts, gap.tree, "right")) - 1


def _cause(quirk: Quirk, old: Release, gap: Difference) -> Cause:
    side = "Only the old release" if quirk in old else "Only the new release"
    return Cause(quirk.id, f"{quirk.summary} {side} does this, and it first shows in {gap.place}.")

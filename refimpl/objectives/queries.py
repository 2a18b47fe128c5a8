"""The queries of a ranking problem, the gains of their rows, and the pairs of rows that are compared."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from refimpl.arrays import EPSILON, Array, f32, f64
from refimpl.elementary import log2
from refimpl.errors import InputError
from refimpl.objectives.base import Pair, require
from refimpl.objectives.segments import Segments, batches

if TYPE_CHECKING:
    from refimpl.data import DMatrix

PAIRS_AT_ONCE = 2**15
MULTIPLIER, MODULUS = 48271, 2**31 - 1  # of minstd_rand


class Queries(Segments):
    """Without groups, all rows form one query."""

    def __init__(self, data: DMatrix) -> None:
        super().__init__(np.diff([0, data.num_row()] if data.group_starts is None else data.group_starts))
        self.weight = np.ones(self.count, f32) if data.weight is None else data.weight
        if len(self.weight) != self.count:
            raise InputError(f"weight: ranking needs one per query, not {len(self.weight)} for {self.count}")

    def discount(self) -> Array:
        return 1 / log2(self.position + 2.0)

    def dcg(self, gain: Array, cutoff: float) -> Array:
        return self.total(self.discount() * gain * (self.position < cutoff))

    def ideal_dcg(self, gain: Array, cutoff: float) -> Array:
        return self.dcg(gain[self.descending(gain)], cutoff)

    def top_pairs(self, k: int) -> Iterator[Pair]:
        """Each of a query's first k rows, with every row after it."""
        later = self.sizes[self.of_row] - self.position - 1
        heads = np.flatnonzero(self.position < k)
        for head, step in batches(later[heads], PAIRS_AT_ONCE):
            yield heads[head], heads[head] + 1 + step

    def sampled_pairs(self, y: Array, k: int, seed: int) -> Iterator[Pair]:
        """Each row k times, with a random row of another label. Query q is seeded by seed + q."""
        order = self.descending(y)
        runs = self.runs(y[order])
        query = self.of_row[runs.starts]
        others = self.sizes[query] - runs.sizes
        states = np.maximum((seed + np.arange(self.count)) % 2**32 % MODULUS, 1)
        for run, turn in batches(k * runs.sizes * (others > 0), PAIRS_AT_ONCE):
            partner = self.starts[query[run]] + _uniform_below(others[run], query[run], states)
            partner += np.where(partner >= runs.starts[run], runs.sizes[run], 0)
            yield order[runs.starts[run] + turn % runs.sizes[run]], order[partner]


def _uniform_below(bounds: Array, engine: Array, states: Array) -> Array:
    """One integer below each bound, by dividing and rejecting. Advances `states`; `engine` is ascending."""
    draws = Segments(np.unique(engine, return_counts=True)[1])
    width, steps = (MODULUS - 2) // bounds, draws.position + 1
    while True:
        values = states[engine] * _powers()[steps] % MODULUS
        rejected = values - 1 >= width * bounds
        if not rejected.any():
            states[draws.last(engine)] = draws.last(values)
            return (values - 1) // width
        steps += draws.running(rejected.astype(int)) > 0  # an engine's first rejection delays all that follow


@cache
def _powers() -> Array:
    powers = np.ones(1, np.int64)
    while len(powers) <= 2 * PAIRS_AT_ONCE:
        powers = np.append(powers, powers * pow(MULTIPLIER, len(powers), MODULUS) % MODULUS)
    return powers


def gains(y: Array, exponential: bool) -> Array:
    if not exponential:
        return y.astype(f64)
    valid = (y >= 0) & (y < 32) & (y - np.floor(y) <= EPSILON)
    require("label", y, valid, "must be a whole number from 0 to 31 for ndcg, unless ndcg_exp_gain is off")
    return 2.0 ** np.floor(y, dtype=f64) - 1


def relevance(y: Array, user: str) -> Array:
    require("label", y, (abs(y) < EPSILON) | (abs(y - 1) < EPSILON), f"must be 0 or 1 for {user}")
    return y.astype(f64)

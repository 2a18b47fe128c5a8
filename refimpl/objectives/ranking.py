"""LambdaMART: a logistic loss on pairs of rows, each weighted by what swapping them does to a metric."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.elementary import log, log2, ordered_sum, sigmoid
from refimpl.objectives.base import Objective, Pair, labels
from refimpl.objectives.queries import Queries, gains, relevance
from refimpl.random import Engine
from refimpl.releases import Quirk

if TYPE_CHECKING:
    from refimpl.data import DMatrix

Swap = Callable[[Array, Array], Array]  # places of the better and the worse row -> change of the metric
TINY = 1e-16


class Pairwise(Objective):
    """Σ Δ·ln(1 + e^(−d)), where d is the margin of the better row less that of the worse. Here Δ = 1."""

    metric = "ndcg"
    several_targets = False
    section = (
        *("lambdarank_param", "lambdarank_bias_norm", "lambdarank_normalization"),
        *("lambdarank_num_pair_per_sample", "lambdarank_pair_method", "lambdarank_score_normalization"),
        *("lambdarank_unbiased", "ndcg_exp_gain"),
    )

    def configure(self) -> None:
        self.sampled = self.params.lambdarank_pair_method == "mean"
        self.k = self.params.lambdarank_num_pair_per_sample or (1 if self.sampled else 32)
        self.default_metric = self.metric if self.sampled else f"{self.metric}@{self.k}"
        self.bias = np.ones((2, 0))  # t⁺ and t⁻, by position in the query as it was given
        self.restored = False

    def check_weights(self, data: DMatrix) -> None:
        Queries(data)

    def swap(self, y: Array, queries: Queries) -> Swap:
        return lambda high, low: np.ones(len(high))

    def pairs(self, y: Array, queries: Queries, iteration: int, engine: Engine) -> Iterator[Pair]:
        """Places in the ranking, the row with the larger label first."""
        if not self.sampled:
            candidates = queries.top_pairs(self.k)
        elif Quirk.PAIR_SEED_FROM_ROUND in self.release:
            rounds = iteration + (Quirk.PAIR_SEED_LAGS_A_ROUND not in self.release)
            candidates = queries.sampled_pairs(y, self.k, rounds * queries.count)
        else:
            candidates = queries.sampled_pairs(y, self.k, engine.draw())
        for one, other in candidates:
            differ = y[one] != y[other]
            one, other = one[differ], other[differ]
            high = np.where(y[one] > y[other], one, other)
            yield high, one + other - high

    @np.errstate(all="ignore")
    def gradient(self, margin: Array, data: DMatrix, iteration: int, engine: Engine) -> Pair:
        queries, unbiased = Queries(data), self.params.lambdarank_unbiased
        order = queries.descending(margin[:, 0])
        m, y, query, given_at = (
            margin[order, 0],
            labels(data)[order, 0],
            queries.of_row,
            queries.position[order],
        )
        swap, is_spread = self.swap(y, queries), queries.total(m != m[queries.starts[query]]) > 0
        forgets = self.restored and iteration == 0 and Quirk.POSITION_BIAS_RESTARTS in self.release
        if unbiased and (forgets or not self.bias.size):
            self.bias = np.ones((2, min(32, int(queries.sizes.max())) if self.sampled else self.k))
        # g + ih: one pass adds both in float32, pair after pair as xgboost does.
        sums, pull, costs = np.zeros(len(m), np.complex64), np.zeros(queries.count), np.zeros((2, len(m)))
        for high, low in self.pairs(y, queries, iteration, engine):
            d, delta = m[high] - m[low], abs(swap(high, low))
            if self.params.lambdarank_score_normalization:
                delta /= np.where(is_spread[query[high]], abs(d).astype(f64) + 0.01, 1)
            p = sigmoid(d).astype(f64)
            g, h = (p - 1) * delta, np.maximum(p * (1 - p), TINY) * delta * 2
            if unbiased:
                propensity = self._propensity(high, low, given_at, log(1 / (1 - p)) * delta, costs)
                g, h = g / propensity, h / propensity
            terms = np.stack([g, h, -g, h], axis=1, dtype=f32)
            np.add.at(sums, np.stack([high, low], axis=1).ravel(), terms.view(np.complex64).ravel())
            np.add.at(pull, query[high], -2 * terms[:, 0].astype(f64))
        if unbiased:
            self._learn_bias(given_at, costs)
        result = np.empty((len(m), 2), f32)
        result[order] = sums.view(f32).reshape(-1, 2)
        if self.params.lambdarank_normalization:
            norm = np.where(pull > 0, log2(1 + pull) / pull, 1)
            result *= f32(1 / self.k) if self.sampled else norm.astype(f32)[query, None]
        result = result * queries.weight[query, None] * f32(queries.count / ordered_sum(queries.weight))
        return result[:, :1].copy(), result[:, 1:].copy()

    def _propensity(self, high: Array, low: Array, given_at: Array, cost: Array, costs: Array) -> Array:
        """t⁺·t⁻ of each pair, or 1 if that is unknown. Adds the pairs' costs to those of their rows."""
        tracked = np.maximum(given_at[high], given_at[low]) < self.bias.shape[1]
        plus, minus = (
            self.bias[0].take(given_at[high], mode="clip"),
            self.bias[1].take(given_at[low], mode="clip"),
        )
        np.add.at(costs[0], high, np.where(tracked & (minus >= TINY), cost / minus, 0))
        np.add.at(costs[1], low, np.where(tracked & (plus >= TINY), cost / plus, 0))
        return np.where(tracked & (plus >= TINY) & (minus >= TINY), plus * minus, 1)

    def _learn_bias(self, given_at: Array, costs: Array) -> None:
        for bias, cost in zip(self.bias, costs, strict=True):
            by_position = np.bincount(given_at, cost, len(bias))[: len(bias)]
            if by_position[0] >= TINY:
                bias[:] = (by_position / by_position[0]) ** (1 / (1 + self.params.lambdarank_bias_norm))
        self.restored = False

    def saved(self) -> dict[str, Any]:
        plus, minus = self.bias.astype(f32).tolist()
        return super().saved() | ({"ti+": plus, "tj-": minus} if self.params.lambdarank_unbiased else {})

    def restore(self, saved: dict[str, Any]) -> None:
        self.bias, self.restored = np.array([saved.get("ti+", []), saved.get("tj-", [])], f64), True


class NDCG(Pairwise):
    """Δ = (difference of the gains)·(difference of the discounts)/IDCG"""

    def check_labels(self, y: Array) -> None:
        gains(y, self.params.ndcg_exp_gain)

    def swap(self, y: Array, queries: Queries) -> Swap:
        gain, discount = gains(y, self.params.ndcg_exp_gain), queries.discount()
        ideal = queries.ideal_dcg(gain, np.inf if self.sampled else self.k)
        share = np.where(ideal == 0, 0, 1 / ideal)[queries.of_row]

        def change(high: Array, low: Array) -> Array:
            better, worse, at_high, at_low = gain[high], gain[low], discount[high], discount[low]
            return (better * at_high + worse * at_low - (worse * at_high + better * at_low)) * share[high]

        return change


class MeanAveragePrecision(Pairwise):
    """Δ = the change of the query's average precision, over the whole list"""

    metric = "map"

    def check_labels(self, y: Array) -> None:
        relevance(y, self.name)

    def swap(self, y: Array, queries: Queries) -> Swap:
        rank = queries.position + 1.0
        hits, reciprocals = queries.running(y.astype(f64)), queries.running(y / rank)
        relevant = queries.total(y)[queries.of_row]

        def change(high: Array, low: Array) -> Array:
            top, bottom = np.minimum(high, low), np.maximum(high, low)
            # The moved row's own precision changes, and each relevant row it passes gains or loses 1/rank.
            own = (hits[top] + (high > low)) / rank[top] - hits[bottom] / rank[bottom]
            return (own + (reciprocals[bottom - 1] - reciprocals[top])) / relevant[top]

        return change

"""Which rows a tree sees, and which columns each of its nodes may split on."""

from dataclasses import dataclass, field

import numpy as np

from refimpl.arrays import EPSILON, Array, f32
from refimpl.elementary import log
from refimpl.params import Params
from refimpl.random import Engine
from refimpl.releases import Quirk, Release
from refimpl.trees.gain import over_outputs


def sample_rows(g: Array, h: Array, params: Params, release: Release, engine: Engine) -> tuple[Array, Array]:
    """`hist` and `approx`: g and h, which become 0 in the rows that are left out."""
    wanted = int(f32(len(g)) * params.subsample)
    if params.subsample == 1 or not len(g):
        return g, h
    # x ← 16807·x mod 2⁶³, from one draw of the main engine
    stream = np.cumprod(np.full(len(g), 16807, np.uint64)) * np.uint64(engine.draw()) & np.uint64(2**63 - 1)
    stream = stream.view(np.int64)
    if params.sampling_method == "uniform":
        return _only(stream / 2.0**63 < params.subsample, g, h)
    size = np.sqrt(over_outputs(g * g + f32(0.1) * (h * h)))
    chance = size / max(_certain_from(size, wanted), EPSILON)
    draws = np.minimum(stream.astype(f32) / f32(2**63), np.nextafter(f32(1), f32(0)))
    if Quirk.SURE_ROWS_SKIP_DRAW in release:
        chance = chance if wanted else size / np.finfo(f32).max  # so an infinite size stays even then
        drawing = ~(chance >= 1) & ((g[:, 0] != 0) | (h[:, 0] != 0))
        # Each thread starts at its first row's place in the stream, so the thread count shows in the sample.
        threads, earlier = max(1, params.nthread), np.cumsum(drawing) - drawing
        share = len(g) // threads
        first = np.minimum(np.arange(len(g)) // max(share, 1), threads - 1) * share
        draws, chance = draws[first + earlier - earlier[first]], np.where(drawing, chance, 1)
    scale = 1 / np.minimum(chance, 1)[:, None]
    return _only((chance > 0) & (draws <= chance), g * scale, h * scale)


def _only(kept: Array, g: Array, h: Array) -> tuple[Array, Array]:
    """Not a product with 0, since a gradient may have overflowed."""
    return np.where(kept[:, None], g, 0), np.where(kept[:, None], h, 0)


def _certain_from(sizes: Array, wanted: int) -> np.float32:
    """The u for which Σ min(1, size/u) = `wanted`, found by bisecting on the number of sizes below it."""
    ordered = np.append(np.sort(sizes), np.finfo(f32).max)
    totals = np.cumsum(ordered[:-1])
    low, high = 0, len(sizes) - 1
    while low <= high:
        middle = (low + high) // 2
        uncertain = f32(wanted) - f32(len(sizes) - middle - 1)
        u = totals[middle] / uncertain if uncertain > 0 else np.inf
        if ordered[middle] < u <= ordered[middle + 1]:
            return f32(u)
        low, high = (low, middle - 1) if u <= ordered[middle] else (middle + 1, high)
    return f32(totals[-1] / f32(wanted) if wanted else np.inf)


def sample_rows_exact(h: Array, params: Params, engine: Engine) -> Array:
    """`exact`: which rows stay. A row with a negative hessian never does, and draws nothing."""
    kept = ~(h[:, 0] < 0)
    if params.subsample < 1:
        kept[kept] = engine.uniform64(int(kept.sum())) < params.subsample
    return kept


@dataclass
class ColumnSample:
    """One tree's columns: each level draws from the tree's, and each node from its level's."""

    params: Params
    num_feature: int
    weights: Array | None
    engine: Engine
    private_engine: Engine | None  # Quirk.PRIVATE_COLUMN_ENGINE; otherwise each selection seeds a new one
    by_level: dict[int, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.by_tree = self._select(np.arange(self.num_feature), self.params.colsample_bytree)

    def draw(self, depths: Array) -> Array:
        """(nodes, features): the columns of nodes at `depths`, drawn in that order."""
        chosen = np.zeros((len(depths), self.num_feature), bool)
        for row, depth in zip(chosen, depths.tolist(), strict=True):
            if depth not in self.by_level:
                self.by_level[depth] = self._select(self.by_tree, self.params.colsample_bylevel)
            row[self._select(self.by_level[depth], self.params.colsample_bynode)] = True
        return chosen

    def _select(self, features: Array, rate: np.float32) -> Array:
        if rate == 1:
            return features
        own = None if self.private_engine else Engine(self.engine.draw())
        if self.weights is None:
            ranked = (own or self.private_engine or self.engine).shuffled(features)
        else:  # Efraimidis and Spirakis: the largest ln(U)/weight
            logs = log((own or self.engine).uniform32(len(features)))
            ranked = features[np.argsort(-logs / np.maximum(self.weights[features], EPSILON), kind="stable")]
        return np.sort(ranked[: max(1, int(rate * f32(len(features))))])

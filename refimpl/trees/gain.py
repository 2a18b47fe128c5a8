"""The weight of a node and the gain of a split. `sums` is G + iH in float64, with outputs on the last axis."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.params import Params
from refimpl.releases import Quirk, Release

TINY = float(np.finfo(f64).tiny)

Bounds = tuple[Array, Array]  # the monotone lower and upper bound of a weight


def over_outputs(values: Array) -> Array:
    """The sum over the last axis, from first to last."""
    return reduce(np.add, (values[..., output] for output in range(values.shape[-1])))


@dataclass(frozen=True)
class Gain:
    """Minimises G·w + ½(H + λ)·w² + α·|w| over w. A node's score is −2 times that."""

    params: Params
    release: Release
    vector: bool = False

    @property
    def monotone(self) -> bool:
        return any(self.params.monotone_constraints)

    @property
    def least_cover(self) -> float:
        """The smallest H, summed over outputs and divided by their number, that a child may have."""
        if self.vector and Quirk.VECTOR_IGNORES_CHILD_WEIGHT in self.release:
            return -np.inf
        if self.params.min_child_weight or Quirk.EMPTY_CHILD_ALLOWED in self.release:
            return float(self.params.min_child_weight)
        return TINY

    def optimum(self, sums: Array, nodes: int = 1) -> Array:
        """w = −T/(H + λ) in float64, clipped to ±δ. Several `nodes` that share one weight each pay for it."""
        p = self.params
        w = -_shrunk(sums.real, nodes * p.reg_alpha) / (sums.imag + nodes * p.reg_lambda)
        if p.max_delta_step:
            w = np.clip(w, -p.max_delta_step, p.max_delta_step)
        return np.where(self._is_void(sums), 0, w)

    def weight(self, sums: Array, bounds: Bounds, nodes: int = 1) -> Array:
        w = self.optimum(sums, nodes).astype(f32)
        return np.clip(w, *bounds) if self.monotone else w

    def child_weights(self, left: Array, right: Array, bounds: Bounds, sign: Array) -> tuple[Array, Array]:
        """In a vector tree, an output whose two weights break the order `sign` gets one pooled weight."""
        w_left, w_right = self.weight(left, bounds), self.weight(right, bounds)
        if not (self.vector and self.monotone):
            return w_left, w_right
        broken, pooled = sign[:, None] * (w_left - w_right) > 0, self.weight(left + right, bounds, nodes=2)
        return np.where(broken, pooled, w_left), np.where(broken, pooled, w_right)

    def score(self, sums: Array, w: Array) -> Array:
        """−(2G·w + (H + λ)·w² + 2α·|w|) per output: float32 in scalar trees, float64 in vector trees."""
        p, G, H = self.params, sums.real, sums.imag
        if self.vector and Quirk.VECTOR_GAIN_UNCLIPPED in self.release:
            return -w * _shrunk(G, p.reg_alpha)
        restricted = bool(p.max_delta_step or p.monotone_constraints)
        omitted = p.reg_alpha and restricted and not self.vector and Quirk.GAIN_OMITS_L1 in self.release
        alpha = f32(0) if omitted else p.reg_alpha
        if self.vector or Quirk.FLOAT32_GAIN not in self.release:
            score = self._score_at(G, H, w, f64(alpha))
        elif restricted:
            score = self._score_at(G.astype(f32), H.astype(f32), w, alpha)
        else:
            score = np.square(_shrunk(G, alpha)).astype(f32) / (H + p.reg_lambda).astype(f32)
        return score if self.vector else np.where(H <= 0, 0, score).astype(f32)

    def best_score(self, sums: Array) -> Array:
        """The score at the optimum, all in float64: T²/(H + λ) unless δ clips."""
        p, G, H = self.params, sums.real, sums.imag
        if not p.max_delta_step:
            return np.where(self._is_void(sums), 0, np.square(_shrunk(G, p.reg_alpha)) / (H + p.reg_lambda))
        # Only `refresh` comes here under this quirk: it adds α·|w| where it should take off twice that.
        alpha = -p.reg_alpha / 2 if not self.vector and Quirk.GAIN_OMITS_L1 in self.release else p.reg_alpha
        return self._score_at(G, H, self.optimum(sums), f64(alpha))

    def of_split(self, left: Array, right: Array, parent_score: Array, bounds: Bounds, sign: Array) -> Array:
        """score(left) + score(right) − score(parent) in float32; −∞ where the monotone `sign` is broken."""
        w_left, w_right = self.child_weights(left, right, bounds, sign)
        if not self.vector:
            gain = (self.score(left, w_left) + self.score(right, w_right))[:, 0] - parent_score.astype(f32)
            return np.where(sign * (w_left - w_right)[:, 0] > 0, -np.inf, gain) if self.monotone else gain
        if Quirk.VECTOR_GAIN_UNCLIPPED in self.release:
            both = over_outputs(self.score(left, w_left)) + over_outputs(self.score(right, w_right))
        else:
            sides = [(left, w_left), (right, w_right)]
            scores = [self.score(sums, w) if self.monotone else self.best_score(sums) for sums, w in sides]
            both = over_outputs(np.stack(scores, axis=-1).reshape(len(left), 2 * left.shape[1]))
        return (both - parent_score).astype(f32)

    def _score_at(self, G: Array, H: Array, w: Array, alpha: np.floating) -> Array:
        return -(2 * G * w + (H + self.params.reg_lambda) * (w * w) + 2 * alpha * np.abs(w))

    def _is_void(self, sums: Array) -> Array:
        empty, light = sums.imag <= 0, sums.imag < self.params.min_child_weight
        return empty | light if (light & ~empty).any() and Quirk.LIGHT_NODE_IS_ZERO in self.release else empty


def _shrunk(G: Array, alpha: np.floating) -> Array:
    """T = sign(G)·max(|G| − α, 0)"""
    return G - np.clip(G, -alpha, alpha) if alpha else G

"""DART: which trees a round leaves out, and how the tree weights change for it."""

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.params import Params
from refimpl.random import Engine
from refimpl.releases import Quirk, Release


def uses_dropout(params: Params, release: Release) -> bool:
    if Quirk.DART_IS_A_BOOSTER in release:
        return params.booster == "dart"
    return bool(params.rate_drop or params.skip_drop or params.one_drop)


def choose_dropped(weights: Array, params: Params, release: Release, engine: Engine) -> Array:
    """A flag for each tree."""
    count = len(weights)
    draws_skip = params.skip_drop and (count or Quirk.DART_IS_A_BOOSTER in release)
    if (draws_skip and engine.uniform64(1)[0] < params.skip_drop) or not count:
        return np.zeros(count, bool)
    weighted = params.sample_type == "weighted"
    chance = (
        params.rate_drop * f32(count) * weights / np.cumsum(weights)[-1] if weighted else params.rate_drop
    )
    dropped = engine.uniform64(count) < chance
    if params.one_drop and not dropped.any():
        if not weighted:
            dropped[engine.below(count)] = True
        else:
            shares = np.cumsum(weights / np.cumsum(weights, dtype=f64)[-1])
            dropped[np.searchsorted(shares[:-1], engine.uniform64(1)[0]) if count > 1 else 0] = True
    return dropped


def reweighted(weights: Array, dropped: Array, new_trees: int, params: Params, release: Release) -> Array:
    """With k dropped, `tree` scales them by k/(k + η) and gives new trees 1/(k + η); `forest` takes k as 1."""
    rate = f32(f64(params.eta) / new_trees) if Quirk.DART_RATE_PER_TREE in release else params.eta
    k = int(dropped.sum())
    if not k:
        old = new = f32(1)
    elif params.normalize_type == "forest":
        old = new = f32(1 / (1 + f64(rate)))
    else:
        old, new = f32(k / f64(f32(k) + rate)), f32(1 / f64(f32(k) + rate))
    return np.append(np.where(dropped, weights * old, weights), np.full(new_trees, new))

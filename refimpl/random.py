"""xgboost's main random engine, and the distributions that libstdc++ builds on it."""

import numpy as np

from refimpl.arrays import Array, f32


class Engine:
    """mt19937. The C++ standard fixes `raw`; everything else here is particular to libstdc++."""

    def __init__(self, seed: int) -> None:
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._seed = seed % 2**32
        self._state: np.random.RandomState | None = None  # slow to make, and most models draw nothing

    def raw(self, count: int) -> Array:
        """The next `count` 32-bit draws, as uint64."""
        self._state = self._state or np.random.RandomState(self._seed)
        return self._state.randint(0, 2**32, count, np.uint32).astype(np.uint64)

    def draw(self) -> int:
        return int(self.raw(1)[0])

    def uniform64(self, count: int) -> Array:
        low, high = self.raw(2 * count).reshape(count, 2).T
        return np.minimum((low + high * 2.0**32) / 2.0**64, np.nextafter(1.0, 0.0))

    def uniform32(self, count: int) -> Array:
        return np.minimum(self.raw(count).astype(f32) / f32(2**32), np.nextafter(f32(1), f32(0)))

    def below(self, bound: int) -> int:
        """A uniform integer in [0, bound), by Lemire's multiply-and-reject method."""
        while True:
            pick, remainder = divmod(self.draw() * bound, 2**32)
            if remainder >= 2**32 % bound:
                return pick

    def shuffled(self, items: Array) -> Array:
        """A Fisher-Yates shuffle that takes two swaps from each draw while their product fits in one."""
        order, count = list(range(len(items))), len(items)
        partners = [0]
        while len(partners) < count:
            position = len(partners)
            if count * count >= 2**32 or (position == 1 and count % 2 == 0):
                partners.append(self.below(position + 1))
            else:
                partners.extend(divmod(self.below((position + 1) * (position + 2)), position + 2))
        for position, partner in zip(range(count), partners, strict=False):
            order[position], order[partner] = order[partner], order[position]
        return items[order]

"""Where two sets of observations differ. Equal means the same value, unless a bound is given."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32, f64

Path = tuple[str | int, ...]
# The largest error allowed: a number, an array, or a function of the expected values.
Bound = float | Array | Callable[[Array], Any]
Within = Bound | Mapping[str, Bound] | None  # one bound for all observations, or one for each name

# Within a node, a cause comes before its effects.
NODE_FIELDS = (
    *("left_children", "split_indices", "split_type", "split_conditions", "default_left"),
    *("sum_hessian", "base_weights", "loss_changes", "right_children", "parents"),
)


def steps(count: float, scale: float | None = None) -> Bound:
    """`count` float32 steps, at the size of each expected value or of `scale` if that is larger."""
    return lambda expected: count * np.spacing(np.maximum(np.abs(expected), scale or 0).astype(f32))


def steps_of_largest(count: float) -> Bound:
    """`count` float32 steps at the size of the largest expected value, for sums whose terms may cancel."""
    return lambda expected: count * np.spacing(f32(np.abs(expected[np.isfinite(expected)]).max(initial=0)))


@dataclass
class Difference:
    path: Path
    expected: Any
    observed: Any
    bound: float | None = None
    tree: int | None = None
    node: int | None = None

    def __str__(self) -> str:
        place = self.path[0] if self.path else "observations"
        place = f"{place}{''.join(f'[{key!r}]' for key in self.path[1:])}"
        if self.tree is not None:
            field = next(key for key in reversed(self.path) if isinstance(key, str))
            place = f"tree {self.tree}{'' if self.node is None else f', node {self.node}'}: {field}"
        bound = f" within {self.bound:.3g}" if self.bound else ""
        return f"{place} is {self.observed!r:.300}, expected {self.expected!r:.300}{bound}"


class Comparison:
    """`differences` holds one for each array or value that differs, the earliest in training first."""

    def __init__(self, expected: Mapping[str, Any], observed: Mapping[str, Any], within: Within = None):
        self.error_share: float | None = None  # the largest error that passed, as a share of its bound
        self.differences: list[Difference] = []
        for name, value in expected.items():
            bound = within.get(name) if isinstance(within, Mapping) else within
            if name not in observed:
                self.differences.append(Difference((name,), "present", "absent"))
            elif is_model(name, value) and is_model(name, observed[name]):
                self.differences += self._models(name, value, observed[name], bound)
            else:
                self.differences += self._walk((name,), value, observed[name], bound)

    def _models(self, name: str, ours: str, theirs: str, bound: Bound | None) -> list[Difference]:
        if ours == theirs:
            return []
        expected = _document(ours)
        found = list(self._walk((name, "learner"), expected, _document(theirs), bound))
        for each in found:
            place = each.path[each.path.index("trees") + 1 :] if "trees" in each.path else ()
            if len(place) >= 2:
                each.tree = int(place[0])
            if len(place) == 3 and place[1] in NODE_FIELDS and place[2] != "shape":
                tree = value_at(expected, each.path[2:-2])
                each.node = int(place[2]) // max(1, len(tree[place[1]]) // len(tree["left_children"]))
        return sorted(found, key=_training_order)

    def _walk(self, path: Path, expected: Any, observed: Any, bound: Bound | None) -> Iterator[Difference]:
        if path[1:2] == ("learner",) and expected == observed:
            return  # plain JSON, for which this is far quicker
        left, right = _numbers(expected), _numbers(observed)
        if left is not None and right is not None:
            yield from self._arrays(path, left, right, bound)
        elif isinstance(expected, dict) and isinstance(observed, dict):
            for key in expected | observed:
                if key in expected and key in observed:
                    yield from self._walk((*path, key), expected[key], observed[key], bound)
                else:
                    yield Difference((*path, key), expected.get(key, "absent"), observed.get(key, "absent"))
        elif isinstance(expected, list) and isinstance(observed, list):
            for index, pair in enumerate(zip(expected, observed, strict=False)):
                yield from self._walk((*path, index), *pair, bound)
            if len(expected) != len(observed):
                yield Difference((*path, "len"), len(expected), len(observed))
        elif left is not None or right is not None or expected != observed:
            yield Difference(path, _plain(expected), _plain(observed))

    def _arrays(self, path: Path, left: Array, right: Array, bound: Bound | None) -> Iterator[Difference]:
        if left.shape != right.shape:
            if left.ndim == right.ndim == 1:
                common = min(len(left), len(right))
                yield from self._arrays(
                    path, left[:common], right[:common], bound if callable(bound) else None
                )
            yield Difference((*path, "shape"), list(left.shape), list(right.shape))
            return
        unequal = (left != right) & ~(np.isnan(left) & np.isnan(right))
        allowed = np.zeros(left.shape)
        if bound is not None and "f" in (left.dtype.kind, right.dtype.kind):
            with np.errstate(all="ignore"):
                allowed = np.broadcast_to(bound(left) if callable(bound) else bound, left.shape)
                share = np.where(unequal, np.abs(left.astype(f64) - right) / allowed, 0)
            unequal = ~(share <= 1)
            self.error_share = max(self.error_share or 0, float(share[~unequal].max(initial=0)))
        if unequal.any():
            index = tuple(map(int, np.argwhere(unequal)[0]))
            limit = float(allowed[index]) if allowed[index] > 0 else None
            yield Difference((*path, *index), left[index].item(), right[index].item(), limit)


def is_model(name: str | int, value: Any) -> bool:
    """An observation whose name ends in "model" is the text of a saved JSON model."""
    return str(name).endswith("model") and isinstance(value, str)


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def _document(text: str) -> Any:
    """A saved model with every number as float32, even inside strings, so that spelling does not count."""

    def single(digits: str) -> float:
        return float(f32(digits))

    def with_numbers(entries: dict[str, Any]) -> dict[str, Any]:
        for key, value in entries.items():
            if isinstance(value, str) and re.fullmatch(r"\[?-?\d[-+.,\deE]*]?", value):
                entries[key] = json.loads(value, parse_float=single)
        return entries

    return json.loads(text, parse_float=single, object_hook=with_numbers)["learner"]


def _training_order(difference: Difference) -> tuple[Any, ...]:
    path, tree, node = difference.path, difference.tree, difference.node
    stage = 0 if "learner_model_param" in path else 1 if tree is not None else 2
    return stage, tree or 0, node is None, node or 0, 0 if node is None else NODE_FIELDS.index(path[-2])


def _numbers(value: Any) -> Array | None:
    """`value` as an array, if it is a number or a regular block of numbers."""
    if isinstance(value, str | dict | bytes | bytearray):
        return None
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biuf" else None


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value

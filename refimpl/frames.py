"""pandas frames, and the names of their categories. pandas itself is never imported."""

from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.errors import InputError
from refimpl.releases import Quirk, Release
from refimpl.tables import floats

FEATURE_TYPES = {"b": "i", "i": "int", "u": "int", "f": "float"}


def read_frame(frame: Any) -> tuple[Array, list[str], list[str], dict[int, list[Any]]]:
    """The values, with categories as their codes; the feature names and types; the category names."""
    values = np.empty(frame.shape, f32)
    names, types, categories = [], [], {}
    for feature, (label, column) in enumerate(frame.items()):
        name = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        if column.dtype.name == "category":
            levels, codes = column.cat.categories, column.cat.codes.to_numpy()
            values[:, feature] = np.where(codes < 0, np.nan, codes)
            categories[feature] = listed(levels.to_numpy())
        elif column.dtype.kind in FEATURE_TYPES:
            values[:, feature] = floats(name, column.to_numpy(f32, na_value=np.nan))
        else:
            raise InputError(f"data: column {name!r} is {column.dtype}, neither a number nor a category")
        names.append(name)
        types.append("c" if feature in categories else FEATURE_TYPES[column.dtype.kind])
    return values, names, types, categories


def listed(names: Array) -> list[Any]:
    """Whole numbers other than int64 keep their type, which a model file records."""
    return list(names) if names.dtype.kind in "iu" and names.dtype != np.int64 else names.tolist()


def name_bytes(name: str) -> bytes:
    """A name cut inside a character keeps its stray bytes as surrogates."""
    return name.encode(errors="surrogateescape")


def split_names(joined: bytes, offsets: Any) -> list[str]:
    return [joined[start:end].decode(errors="surrogateescape") for start, end in pairwise(offsets)]


def sort_key(name: Any) -> Any:
    """xgboost orders text by signed bytes."""
    return np.frombuffer(name_bytes(name), np.int8).tolist() if isinstance(name, str) else name


def kept_names(categories: dict[int, list[Any]], release: Release) -> dict[int, list[Any]]:
    """What `release` retains of a frame's category names."""
    if Quirk.NO_RECODING in release:
        return {}
    for feature, names in categories.items():
        kinds = {np.dtype(kind).kind for kind in set(map(type, names))}
        if not (kinds <= {"U"} or kinds <= {"i", "u"}):
            raise InputError(
                f"data: the categories of feature {feature} must be all text or all whole numbers"
            )
    return {
        feature: split_names(name_bytes("".join(names)), accumulate(map(len, names), initial=0))
        if Quirk.CATEGORY_NAMES_TRUNCATED in release and names and isinstance(names[0], str)
        else names
        for feature, names in categories.items()
    }


def training_codes(known: list[Any], given: list[Any], feature: Any, release: Release) -> list[int]:
    """For each name in `given`, its position in `known`."""
    if not known or not given or isinstance(known[0], str) != isinstance(given[0], str):
        raise InputError(f"data: feature {feature} does not have the kind of categories it had in training")
    keys, codes = zip(*sorted((sort_key(name), code) for code, name in enumerate(known)), strict=True)
    places = [bisect_left(keys, sort_key(name)) for name in given]
    for name, place in zip(given, places, strict=True):
        if place == len(keys) or (
            known[codes[place]] != name and Quirk.UNSEEN_CATEGORY_IS_NEXT not in release
        ):
            raise InputError(f"data: feature {feature} has the category {name!r}, unknown in training")
    return [codes[place] for place in places]

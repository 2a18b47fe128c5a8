"""From a Model to the document that a release would save."""

from itertools import accumulate
from typing import Any

import numpy as np

from refimpl.arrays import Array, f32, f64
from refimpl.errors import InputError
from refimpl.frames import name_bytes, sort_key
from refimpl.model import Model, Tree
from refimpl.model_file.fields import INT32_MAX, NAME_TYPES
from refimpl.releases import Quirk, Release

FILLER = f32(1e-45)  # stands where a node has no threshold


def model_document(model: Model, release: Release) -> dict[str, Any]:
    """Plain lists, dictionaries, strings and numbers, laid out as `release` does."""
    learner = {
        "attributes": dict(model.attributes),
        "feature_names": model.feature_names or [],
        "feature_types": model.feature_types or [],
        "gradient_booster": _booster(model, release),
        "learner_model_param": _texts(
            base_score=_base_score(model, release),
            boost_from_average=int(model.boost_from_average),
            num_class=model.num_class,
            num_feature=model.num_feature,
            num_target=model.num_target,
        ),
        "objective": model.objective,
    }
    return {"learner": learner, "version": list(release.version)}


def _texts(**values: Any) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


def _floats(values: Array) -> list[float]:
    """Each with the fewest digits that give the same float32."""
    return values.astype(f32).ravel().astype(str).astype(f64).tolist()


def _base_score(model: Model, release: Release) -> str:
    texts = [
        np.format_float_scientific(value, trim="-", exp_digits=1).replace("e", "E").replace("+", "")
        for value in np.broadcast_to(model.base_score.astype(f32), model.num_outputs)
    ]
    if Quirk.SCALAR_INTERCEPT in release and len(set(texts)) > 1:
        raise InputError(f"base_score: a file of xgboost {release} cannot hold one value per output")
    text = texts[0] if Quirk.SCALAR_INTERCEPT in release else f"[{','.join(texts)}]"
    return text.replace("inf", "Infinity").replace("nan", "NaN")


def _booster(model: Model, release: Release) -> dict[str, Any]:
    if model.linear is not None:
        return {
            "name": "gblinear",
            "model": {"boosted_rounds": model.num_rounds, "weights": _floats(model.linear)},
        }
    body: dict[str, Any] = {
        "gbtree_model_param": _texts(num_parallel_tree=model.num_parallel_tree, num_trees=len(model.trees)),
        "iteration_indptr": list(map(int, model.round_starts)),
        "tree_info": list(map(int, model.tree_output)),
        "trees": [{"id": index, **_tree(tree, model, release)} for index, tree in enumerate(model.trees)],
    }
    if Quirk.NO_RECODING not in release:
        body["cats"] = _category_names(model)
    booster: dict[str, Any] = {"name": "gbtree", "model": body}
    if model.tree_weights is None:
        return booster
    weights = {"weight_drop": _floats(model.tree_weights)}
    if Quirk.DART_IS_A_BOOSTER in release:
        booster = {"name": "dart", "gbtree": booster}
    (booster if Quirk.DART_WEIGHTS_OUTSIDE_MODEL in release else body).update(weights)
    return booster


def _tree(tree: Tree, model: Model, release: Release) -> dict[str, Any]:
    nodes, width = tree.value.shape
    sets = tree.categories | tree.pruned_categories
    leaf, owners = tree.left < 0, sorted(map(int, sets))
    categorical, sizes = np.isin(np.arange(nodes), owners), [len(sets[node]) for node in owners]
    filler = f32(np.nan) if Quirk.NAN_FILLER in release else FILLER
    conditions = np.where(leaf, tree.value[:, 0] if width == 1 else filler, tree.threshold)
    gain, cover = (np.zeros(nodes) if each is None else each for each in (tree.gain, tree.cover))
    saved = {
        "base_weights": _floats(tree.weight),
        "categories": [code for node in owners for code in sets[node].tolist()],
        "categories_nodes": owners,
        "categories_segments": [*accumulate(sizes, initial=0)][:-1],
        "categories_sizes": sizes,
        "default_left": (tree.default_left | tree.deleted).astype(int).tolist(),
        "left_children": tree.left.tolist(),
        "loss_changes": _floats(gain),
        "parents": [INT32_MAX if width == 1 else -1, *tree.parent[1:].tolist()],
        "right_children": tree.right.tolist(),
        "split_conditions": _floats(np.where(categorical & ~leaf, filler, conditions)),
        "split_indices": np.where(tree.deleted, INT32_MAX, tree.feature).tolist(),
        "split_type": categorical.astype(int).tolist(),
        "sum_hessian": _floats(cover),
        "tree_param": _texts(
            num_deleted=tree.deleted.sum(),
            num_feature=model.num_feature,
            num_nodes=nodes,
            size_leaf_vector=width,
        ),
    }
    if width > 1 and Quirk.VECTOR_LEAVES_IN_BASE_WEIGHTS in release:
        saved["base_weights"] = _floats(np.where(leaf[:, None], tree.value, tree.weight))
        del saved["loss_changes"], saved["sum_hessian"]
    elif width > 1:
        saved["leaf_weights"] = _floats(tree.value[leaf])
        saved["right_children"] = np.where(leaf, np.cumsum(leaf) - 1, tree.right).tolist()
    return saved


def _category_names(model: Model) -> dict[str, Any]:
    if not model.category_names:
        return {"enc": [], "feature_segments": [], "sorted_idx": []}
    columns = [model.category_names.get(feature, []) for feature in range(model.num_feature)]
    orders = [sorted(range(len(names)), key=[*map(sort_key, names)].__getitem__) for names in columns]
    return {
        "enc": list(map(_names, columns)),
        "feature_segments": list(accumulate(map(len, columns), initial=0)),
        "sorted_idx": [code for order in orders for code in order],
    }


def _names(names: list[Any]) -> dict[str, Any]:
    if names and not isinstance(names[0], str):
        values = np.array(names)
        tag = next(tag for tag, kind in NAME_TYPES.items() if kind == values.dtype)
        return {"type": tag, "values": values.astype(np.int64).tolist()}
    parts = list(map(name_bytes, names))
    offsets = list(accumulate(map(len, parts), initial=0)) if parts else []
    return {"offsets": offsets, "values": np.frombuffer(b"".join(parts), np.int8).tolist()}

"""Whether the model is of the kind that the parameters give, so that its trees can be followed at all."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conformance.auditing.record import Audit, Recorder
from refimpl.arrays import Array
from refimpl.model import Model
from refimpl.objectives import saved_params
from refimpl.params import Params, parse_params


def check_shape(model: Model, own: Model, params: Params, categorical: Array) -> Audit:
    """`own` is the reference's model before its first round."""
    audit = Audit(error_share={"model.shape": 0})
    for place, what, expected, observed in _facts(model, own, params):
        if expected != observed:
            text = f"{what} is {observed}, but the data and parameters give {expected}"
            Recorder(audit, place).fault("model.shape", None, text, expected, observed)
            return audit
    for index, tree in enumerate(model.trees):
        record, splits = Recorder(audit, index), np.flatnonzero(tree.left >= 0)
        for node in splits[(tree.right[splits] != tree.left[splits] + 1) | (tree.left[splits] < splits)][:1]:
            children = [tree.left[node], tree.right[node]]
            record.fault(
                "model.shape", node, "children take the next two ids, left and then right", None, children
            )
        by_category = np.isin(splits, list(tree.categories))
        as_number = tree.value.shape[1] > 1  # some releases split a vector tree's categories so
        for node in splits[
            np.where(categorical[tree.feature[splits]], ~by_category & (not as_number), by_category)
        ][:1]:
            text = f"feature {tree.feature[node]} is categorical in only one of the split and the data"
            record.fault("model.shape", node, text, None, tree.feature[node])
        if audit.findings:
            break
    return audit


def _facts(model: Model, own: Model, params: Params) -> Iterator[tuple[int | None, str, Any, Any]]:
    ours, theirs = saved_params(own.objective), saved_params(model.objective)
    yield None, "the objective", ours["objective"], theirs["objective"]
    parsed = parse_params(ours), parse_params(theirs)
    for name in sorted(ours.keys() & theirs.keys() & vars(params).keys()):
        expected, observed = (getattr(each, name) for each in parsed)
        if isinstance(expected, np.floating) and np.isclose(expected, observed, rtol=1e-6, atol=0):
            continue  # a value that has been through text once more may have moved a step
        yield None, name, expected, observed
    yield None, "the number of features", own.num_feature, model.num_feature
    yield None, "the number of outputs", own.num_outputs, model.num_outputs
    kinds = ["trees" if each.linear is None else "gblinear" for each in (own, model)]
    yield None, "the booster", kinds[0], kinds[1]
    width = own.num_outputs if params.multi_strategy == "multi_output_tree" else 1
    outputs = np.arange(own.num_outputs // width).repeat(params.num_parallel_tree).tolist()
    for start, end in zip(
        model.round_starts, model.round_starts[1:] if own.linear is None else [], strict=False
    ):
        yield start, "the output of each tree in this round", outputs, list(model.tree_output[start:end])
        yield start, "the number of values in a leaf", width, model.trees[start].value.shape[1]

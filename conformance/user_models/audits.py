"""Is this model what these data and parameters give?"""

import os
import time
from collections.abc import Callable
from typing import Any

from conformance.auditing import Audit, audit_model
from conformance.results import Finding
from conformance.user_models.answer import Answer
from conformance.user_models.audit_answer import audit_answer
from conformance.user_models.datasets import read_dataset
from conformance.user_models.models import open_model
from conformance.user_models.parameters import LINEAR_LOST, LOST, Setup, completed, read_setup
from conformance.user_models.request import Request
from refimpl.arrays import Array
from refimpl.boosting import CustomGradient
from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.model import Model
from refimpl.params import parse_params


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    params: Any = None,
    obj: Callable[[Array, DMatrix], tuple[Array, Array]] | None = None,
    strict: bool = False,
    workers: int | None = 1,
    progress: Callable[[int, int], None] | None = None,
    **reading: Any,
) -> Answer:
    """Verify every node of `model`: a path, a Booster or a scikit-learn wrapper. `.ok` says that it conforms.

    A live object supplies its own `params`. `obj` is a custom objective, as for xgboost.train. `workers=None`
    uses all cores. `reading` holds fields of `request.Request`.
    """
    started, trained = time.time(), open_model(model)
    if y is None and not isinstance(X, DMatrix) and "label_lower_bound" not in reading:
        raise InputError("label: an audit needs the labels that trained the model")
    if workers is not None and workers < 1:
        raise InputError("jobs: must be 1 or more")
    source = trained.live if params is None else params
    setup = Setup({}, after_loading=True) if source is None else read_setup(source)
    raw = completed(setup, trained.model)
    on_gpu = str(raw.get("device")).startswith(("cuda", "gpu")) or raw.get("tree_method") == "gpu_hist"
    if not on_gpu:
        parse_params(raw, trained.model.feature_names)  # a mistake here should not wait for a large table
    dataset = read_dataset(X, Request.for_training(y, setup, raw, reading), trained, training=True)
    if setup.after_loading:
        found = Audit(unchecked=[f"the training parameters are missing: {LOST}"])
    elif on_gpu:
        found = Audit(unchecked=["a GPU finds cut points of its own, and the model file does not hold them"])
    else:
        custom, cores = _custom(obj, setup, dataset.matrix), workers or os.cpu_count() or 1
        options: dict[str, Any] = {"custom": custom, "workers": cores, "progress": progress}
        try:
            found = audit_model(
                trained.model, dataset.matrix, raw, trained.release, users_model=True, **options
            )
        except NotModelledError as error:
            found = Audit(unchecked=[str(error)])
        if found.findings and setup.may_lack_linear_params:
            found = Audit(unchecked=[LINEAR_LOST])
        found.findings += _missing_rounds(setup, trained.model)
    answer = audit_answer(found, trained, dataset, setup, strict)
    used = None if setup.after_loading else raw
    return answer.finish(started, model=trained.describe(), data=dataset.describe(), params=used)


def _custom(obj: Callable[..., Any] | None, setup: Setup, data: DMatrix) -> CustomGradient | None:
    """xgboost hands a single output to an objective as a flat array."""

    def flat(values: Any) -> Array:
        return values[:, 0] if values.shape[1] == 1 else values

    if obj:
        return lambda margin: obj(flat(margin), data)
    own, weights = setup.custom, {} if data.weight is None else {"sample_weight": data.weight}
    return own and (lambda margin: own(flat(data.label), flat(margin), **weights))


def _missing_rounds(setup: Setup, model: Model) -> list[Finding]:
    """More rounds than `n_estimators` come of continued training, and are verified like the others."""
    is_forest = model.num_rounds == 1 and model.num_parallel_tree == setup.rounds
    stopped = setup.stops_early or "best_iteration" in model.attributes
    if setup.rounds is None or setup.rounds <= model.num_rounds or is_forest or stopped:
        return []
    summary = f"the model has {model.num_rounds} rounds, but the parameters ask for {setup.rounds}"
    return [Finding("model.shape", summary, expected=setup.rounds, observed=model.num_rounds)]

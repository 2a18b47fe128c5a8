"""A model on its way: copied, saved, resumed, and used again after other calls."""

import copy
import os
import pickle
import tempfile

import numpy as np

from conformance.probes.models import booster_of, loaded, unlabelled
from conformance.probes.trees import fit, matrix, saved


def through_file(xgb, booster, name):
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(os.path.join(folder, name))
        return xgb.Booster({"nthread": 1}, model_file=os.path.join(folder, name))


JOURNEYS = {
    "itself": lambda xgb, booster: booster,
    "copy": lambda xgb, booster: copy.deepcopy(booster),
    "pickle": lambda xgb, booster: pickle.loads(pickle.dumps(booster)),
    "json": lambda xgb, booster: loaded(xgb, booster.save_raw("json")),
    "ubj": lambda xgb, booster: loaded(xgb, booster.save_raw("ubj")),
    "json file": lambda xgb, booster: through_file(xgb, booster, "model.json"),
    "ubj file": lambda xgb, booster: through_file(xgb, booster, "model.ubj"),
    "whole slice": lambda xgb, booster: booster[: booster.num_boosted_rounds()],
}


def travelled(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    booster, seen = booster_of(xgb, x, info, params, rounds, model), {}
    for route in routes:
        arrived = JOURNEYS[route](xgb, booster)
        seen[route] = arrived.predict(matrix(xgb, x if rows is None else rows, unlabelled(info)))
    return seen


def resumed(xgb, x, info, params, routes, rounds=2, rows=None):
    """The route "unbroken" trains all rounds at once. Each other one is a journey, made half way."""
    seen = {}
    for route in routes:
        booster = fit(xgb, matrix(xgb, x, info), params, rounds if route == "unbroken" else rounds // 2)
        if route != "unbroken":
            half = JOURNEYS[route](xgb, booster)
            booster = fit(xgb, matrix(xgb, x, info), params, rounds - rounds // 2, model=half)
        seen[f"{route} model"] = saved(booster)
    return seen


def other_booster(xgb, booster, data):
    fit(xgb, matrix(xgb, [[0], [1]], {"label": [0, 1]}), {"subsample": 0.5, "seed": 9})


DISTURBANCES = {
    "undisturbed": lambda xgb, booster, data: None,
    "predict": lambda xgb, booster, data: booster.predict(data),
    "predict a part": lambda xgb, booster, data: booster.predict(data, iteration_range=(0, 1)),
    "evaluate": lambda xgb, booster, data: booster.eval(data),
    "save": lambda xgb, booster, data: booster.save_raw("json"),
    "copy": lambda xgb, booster, data: booster.copy().predict(data),
    "set verbosity": lambda xgb, booster, data: booster.set_param("verbosity", 0),
    "other booster": other_booster,
}


def interrupted(xgb, x, info, params, routes, rounds=2, rows=None):
    """Each route is something that happens after every round."""
    seen = {}
    for route in routes:
        data = matrix(xgb, x, info)
        booster = xgb.Booster({"nthread": 1} | params, [data])
        for iteration in range(rounds):
            booster.update(data, iteration)
            DISTURBANCES[route](xgb, booster, data)
        seen[f"{route} model"] = saved(booster)
    return seen


EARLIER_CALLS = {
    "first call": lambda booster, data: None,
    "after predict": lambda booster, data: booster.predict(data),
    "after a part": lambda booster, data: booster.predict(data, iteration_range=(0, 1)),
    "after the last round": lambda booster, data: booster.predict(
        data, iteration_range=(booster.num_boosted_rounds() - 1, 0)
    ),
    "after leaves": lambda booster, data: booster.predict(data, pred_leaf=True),
}


def asked_again(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    """The margins of one matrix after an earlier call on it. A "new margin" is set after that call."""
    seen = {}
    for route in routes:
        booster, new = booster_of(xgb, x, info, params, rounds, model), unlabelled(info)
        call, _, change = route.partition(", ")
        late = new.pop("base_margin") if change == "new margin" else None
        data = matrix(xgb, x if rows is None else rows, new)
        EARLIER_CALLS[call](booster, data)
        if late is not None:
            data.set_base_margin(np.asarray(late))
        seen[route] = booster.predict(data, output_margin=True)
    return seen


def reused(xgb, x, info, params, routes, rounds=1, rows=None):
    """Training on a matrix that another booster, with the parameters of each route, has trained on."""
    seen = {}
    for route, earlier in routes.items():
        data = matrix(xgb, x, info)
        if earlier:
            fit(xgb, data, params | earlier)
        seen[f"{route} model"] = saved(fit(xgb, data, params, rounds))
    return seen


def rearranged(xgb, x, info, params, routes, rounds=1, rows=None):
    """The margins of `x` after training on the `rows` of each route, with its `weight` and `nthread`."""
    seen = {}
    for name, route in routes.items():
        order = np.asarray(route.get("rows", np.arange(len(x))))
        given = {
            key: each if key.startswith("feature") else np.asarray(each)[order] for key, each in info.items()
        }
        given |= {"weight": route["weight"]} if "weight" in route else {}
        threads = {"nthread": route.get("nthread", 1)}
        booster = fit(xgb, matrix(xgb, np.asarray(x)[order], given), params | threads, rounds)
        seen[name] = booster.predict(matrix(xgb, x, unlabelled(info)), output_margin=True)
    return seen

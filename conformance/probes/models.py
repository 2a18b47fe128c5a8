"""Everything that is computed from a model. Each probe trains one, unless it is handed a saved `model`."""

import json

import numpy as np

from conformance.probes.trees import fit, matrix, saved


def loaded(xgb, content):
    raw = content.encode() if isinstance(content, str) else content
    return xgb.Booster({"nthread": 1}, model_file=bytearray(raw))


def booster_of(xgb, x, info, params, rounds, model=None):
    return fit(xgb, matrix(xgb, x, info), params, rounds) if model is None else loaded(xgb, model)


def unlabelled(info):
    """What of `info` still applies to new rows, of which there are as many as were trained on."""
    return {key: info[key] for key in ("feature_names", "feature_types", "base_margin") if key in info}


def predictions(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    """`routes` gives the arguments of each call of predict. `rows` are scored in place of `x`."""
    booster = booster_of(xgb, x, info, params, rounds, model)
    rows = x if rows is None else rows
    return {name: booster.predict(matrix(xgb, rows, unlabelled(info)), **how) for name, how in routes.items()}


def explained_margin(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    """As `predictions`, with each explanation summed to the margin that it explains."""
    strict = {name: how | {"strict_shape": True} for name, how in routes.items()}
    seen = predictions(xgb, x, info, params, strict, rounds, rows, model)
    return {name: each.reshape(*each.shape[:2], -1).sum(axis=2, dtype=float) for name, each in seen.items()}


def chain(xgb, length, routes, seed=0, model=None):
    """One tree that peels off a row at each of `length` levels, each time by another feature."""
    x = np.eye(length + 1, length)
    label = np.append(np.linspace(10, 5, length), 0) * np.random.default_rng(seed).choice([-1, 1], length + 1)
    weight = np.append(np.ones(length), 100)
    params = {"grow_policy": "lossguide", "max_depth": 0, "eta": 1, "lambda": 0, "base_score": 0}
    booster = booster_of(xgb, x, {"label": label, "weight": weight}, params, 1, model)
    rows = matrix(xgb, np.vstack([x, np.ones(length)]))
    calls = {
        "model": lambda: saved(booster),
        "margin": lambda: booster.predict(rows),
        "contributions": lambda: booster.predict(rows, pred_contribs=True),
        "summed": lambda: booster.predict(rows, pred_contribs=True).sum(axis=1, dtype=float),
    }
    return {route: calls[route]() for route in routes}


def slices(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    """`routes` gives the start, stop and step of each slice."""
    booster, seen = booster_of(xgb, x, info, params, rounds, model), {}
    for name, span in routes.items():
        part = booster[span.get("start") : span.get("stop") : span.get("step")]
        margin = part.predict(matrix(xgb, x if rows is None else rows, unlabelled(info)), output_margin=True)
        seen[name] = {"rounds": part.num_boosted_rounds(), "margin": margin}
    return seen


def importances(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    booster = booster_of(xgb, x, info, params, rounds, model)
    return {kind: booster.get_score(importance_type=kind) for kind in routes}


def dumps(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    booster = booster_of(xgb, x, info, params, rounds, model)
    return {name: booster.get_dump(**how) for name, how in routes.items()}


def node_table(xgb, x, info, params, routes=("table",), rounds=1, rows=None, model=None):
    table = booster_of(xgb, x, info, params, rounds, model).trees_to_dataframe()
    columns = {
        name: cells.astype(object).where(cells.notna(), None).tolist() for name, cells in table.items()
    }
    for name in ("Split", "Gain", "Cover"):
        columns[name] = np.array(columns[name], np.float32)
    return dict.fromkeys(routes, columns)


def files(xgb, x, info, params, routes, rounds=1, rows=None, model=None):
    """The saved model in each format of `routes`."""
    booster = booster_of(xgb, x, info, params, rounds, model)
    return {name: booster.save_raw(name) for name in routes}


def scores_of_file(xgb, content, x, info):
    """A file may be turned down with an error, which is then what `refusal` holds."""
    try:
        booster = loaded(xgb, content)
    except ValueError as error:
        return {"refusal": str(error)}
    return {"margin": booster.predict(matrix(xgb, x, info), output_margin=True)}


def layout(xgb, x, info, params, rounds=1):
    """Where a saved model keeps things: the path of each field, with its first tree for all."""

    def paths(value, path):
        if isinstance(value, dict):
            return [found for key in sorted(value) for found in paths(value[key], f"{path}.{key}")]
        return paths(value[0], path) if path.endswith(".trees") else [path]

    document = json.loads(saved(booster_of(xgb, x, info, params, rounds)))
    return {"fields": paths(document["learner"]["gradient_booster"], "gradient_booster")}

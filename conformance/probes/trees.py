"""Train a model and look at it."""

import numpy as np


def matrix(xgb, x, info=None):
    """A DMatrix of `x`. `info` holds its other arguments, such as label, and `sparse`: "csr" or "csc"."""
    words = ("feature_names", "feature_types", "missing", "sparse")
    arguments = {key: value if key in words else np.asarray(value) for key, value in (info or {}).items()}
    if "c" in arguments.get("feature_types", ()):
        arguments["enable_categorical"] = True
    x = np.asarray(x, np.float32)
    if layout := arguments.pop("sparse", None):
        import scipy.sparse

        x = scipy.sparse.coo_matrix((x[~np.isnan(x)], np.nonzero(~np.isnan(x))), x.shape).asformat(layout)
    return xgb.DMatrix(x, nthread=1, **arguments)


def injected(gradients):
    """A custom objective whose gradient is g + h·margin and whose hessian is h, for `gradients` = (g, h)."""
    g, h = np.asarray(gradients, np.float32)
    return lambda margin, *data: (g + h * margin.reshape(g.shape), h)


def fit(xgb, data, params, rounds=1, gradients=None, model=None):
    objective = None if gradients is None else injected(gradients)
    return xgb.train({"nthread": 1} | params, data, rounds, obj=objective, xgb_model=model)


def saved(booster):
    return booster.save_raw("json").decode()


def train(xgb, x, info, params, rounds=1, gradients=None, then=None, rows=None):
    """`then` = {params, rounds, and optionally x and info} goes on from the model. `rows` are scored too."""
    data = matrix(xgb, x, info)
    booster = fit(xgb, data, params, rounds, gradients)
    if then:
        data = matrix(xgb, then.get("x", x), then.get("info", info))
        booster = fit(xgb, data, params | then["params"], then["rounds"], gradients, booster)
    seen = {"model": saved(booster), "margin": booster.predict(data, output_margin=True)}
    if rows is not None:
        columns = {key: value for key, value in info.items() if key in ("feature_names", "feature_types")}
        seen["new_margin"] = booster.predict(matrix(xgb, rows, columns), output_margin=True)
    return seen


def score(xgb, model, x, info):
    booster = xgb.Booster({"nthread": 1}, model_file=bytearray(model.encode()))
    return {"margin": booster.predict(matrix(xgb, x, info), output_margin=True)}


def train_and_dump(xgb, x, info, params, rounds=1, gradients=None):
    data = matrix(xgb, x, info)
    booster = fit(xgb, data, params, rounds, gradients)
    return {
        "model": saved(booster),
        "text_dump": booster.get_dump(with_stats=True),
        "json_dump": booster.get_dump(with_stats=True, dump_format="json"),
        "prediction": booster.predict(data),
    }


def cuts(xgb, x, info, params, rounds=1):
    data = matrix(xgb, x, info)
    fit(xgb, data, {"max_depth": 1} | params, rounds)
    starts, values = data.get_quantile_cut()
    return {"cuts": np.split(values, starts[1:-1].astype(int))}


def variants(xgb, x, info, params, changes, rounds=1):
    """The margins of one model for each named change of `params`."""
    seen = {}
    for name, change in changes.items():
        data = matrix(xgb, x, info)
        seen[name] = fit(xgb, data, params | change, rounds).predict(data, output_margin=True)
    return seen


def with_and_without_weights(xgb, x, info, params):
    unweighted = {name: value for name, value in info.items() if name != "weight"}
    return {
        name: train(xgb, x, fields, params)["margin"]
        for name, fields in {"without": unweighted, "with": info}.items()
    }

"""The scikit-learn estimators, and Dask."""

import numpy as np

from conformance.probes.models import unlabelled
from conformance.probes.trees import fit, matrix, saved

NAMES = {"eta": "learning_rate", "lambda": "reg_lambda", "alpha": "reg_alpha", "seed": "random_state"}
FIT_NAMES = {"weight": "sample_weight", "base_margin": "base_margin", "qid": "qid"}


def estimator(xgb, x, info, params, rounds, fitting=None, **settings):
    family = params.get("objective", "reg").partition(":")[0]
    kind = {"binary": "XGBClassifier", "multi": "XGBClassifier", "rank": "XGBRanker"}.get(
        family, "XGBRegressor"
    )
    settings |= {NAMES.get(name, name): value for name, value in params.items()}
    settings |= {"feature_types": info.get("feature_types"), "enable_categorical": "feature_types" in info}
    given = {FIT_NAMES[name]: np.asarray(value) for name, value in info.items() if name in FIT_NAMES}
    model = getattr(xgb, kind)(n_estimators=rounds, n_jobs=1, **settings)
    return model.fit(np.asarray(x, np.float32), np.asarray(info["label"]), **given, **(fitting or {}))


def linear_function(model, rows):
    """scikit-learn's coef_ has a row for each output. A flat one of several outputs is read as xgboost's own."""
    slopes = np.asarray(model.coef_)
    slopes = slopes.T if slopes.ndim == 2 else slopes.reshape(rows.shape[1], -1)
    result = np.nan_to_num(rows) @ slopes + model.intercept_
    return result[:, 0] if result.shape[1] == 1 else result


def wrapped(xgb, x, info, params, routes, rounds=1, rows=None):
    model = estimator(xgb, x, info, params, rounds)
    rows = np.asarray(x if rows is None else rows, np.float32)
    start = {"base_margin": np.asarray(info["base_margin"])} if "base_margin" in info else {}
    calls = {
        "model": lambda: saved(model.get_booster()),
        "booster": lambda: model.get_booster().predict(
            matrix(xgb, rows, unlabelled(info)), output_margin=True
        ),
        "margin": lambda: model.predict(rows, output_margin=True, **start),
        "predict": lambda: model.predict(rows, **start),
        "probabilities": lambda: model.predict_proba(rows, **start),
        "leaves": lambda: model.apply(rows),
        "importances": lambda: model.feature_importances_,
        "coefficients": lambda: linear_function(model, rows),
    }
    return {route: calls[route]() for route in routes}


def wrapped_stopping(xgb, x, info, params, rounds, patience, rows):
    fitting = {"eval_set": [(np.asarray(rows, np.float32), np.asarray(info["label"]))], "verbose": False}
    model = estimator(xgb, x, info, params, rounds, fitting, early_stopping_rounds=patience)
    margin = model.predict(np.asarray(x, np.float32), output_margin=True)
    return {"best_iteration": model.best_iteration, "margin": margin, "model": saved(model.get_booster())}


def distributed(xgb, cases):
    """For each case, the margins from one process, then from two workers that each hold half of the rows."""
    import dask.array
    from distributed import Client, LocalCluster, wait
    from xgboost import collective
    from xgboost import dask as xgb_dask

    seen = {"one process": [], "two workers": [], "scored by two workers": []}
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        workers = list(client.nthreads())

        def shared(values):
            halves = np.array_split(np.asarray(values, np.float32), 2)
            held = [
                client.scatter(half, workers=[w], hash=False) for half, w in zip(halves, workers, strict=True)
            ]
            wait(held)
            pieces = zip(held, halves, strict=True)
            return dask.array.concatenate([dask.array.from_delayed(f, h.shape, h.dtype) for f, h in pieces])

        for case in cases:
            x, info, params = case["x"], case["info"], case["params"]
            given = {key: each if key.startswith("feature") else shared(each) for key, each in info.items()}
            data = xgb_dask.DaskDMatrix(client, shared(x), enable_categorical=True, **given)
            tracker = collective.Config(tracker_host_ip="127.0.0.1")
            together = xgb_dask.train(client, params, data, case["rounds"], coll_cfg=tracker)["booster"]
            alone = fit(xgb, matrix(xgb, x, info), params, case["rounds"])
            seen["one process"].append(alone.predict(matrix(xgb, x, info), output_margin=True))
            seen["two workers"].append(together.predict(matrix(xgb, x, info), output_margin=True))
            seen["scored by two workers"].append(
                xgb_dask.predict(client, alone, data, output_margin=True).compute()
            )
    return seen

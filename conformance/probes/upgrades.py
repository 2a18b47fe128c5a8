"""Train a user's set-up, and score with a model that another release saved."""

import numpy as np


def table(xgb, x, info):
    """`x` is an array, or the parts of a sparse matrix by columns."""
    if isinstance(x, dict):
        from scipy.sparse import csc_matrix

        x = csc_matrix((x["values"], x["rows"], x["starts"]), shape=x["shape"])
    return xgb.DMatrix(x, nthread=1, enable_categorical=True, **info)


def train_setup(xgb, x, info, params, rounds):
    data, history = table(xgb, x, info), {}
    booster = xgb.train(
        params, data, rounds, evals=[(data, "train")], evals_result=history, verbose_eval=False
    )
    return {
        "saved": booster.save_raw("json"),
        "prediction": booster.predict(data),
        "metrics": {name: np.array(values) for name, values in history.get("train", {}).items()},
    }


def load_and_score(xgb, saved, x, info):
    return {"prediction": xgb.Booster({"nthread": 1}, model_file=saved).predict(table(xgb, x, info))}

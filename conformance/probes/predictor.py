"""All that is asked of a predictor, and how xgboost supplies the models and the right answers."""

import numpy as np

from conformance.probes.trees import fit, matrix, saved


def describe(predictor):
    return predictor.describe()


def predict(predictor, model, rows):
    """`rows` are plain lists with None for a missing value, so that any language can read them."""
    return {"scores": np.asarray(predictor.load(model)(np.array(rows, np.float32)), float)}


def library_predict(xgb, model, rows):
    booster = xgb.Booster({"nthread": 1}, model_file=bytearray(model.encode()))
    columns = {"feature_names": booster.feature_names, "feature_types": booster.feature_types}
    return {"scores": booster.predict(matrix(xgb, rows, {k: v for k, v in columns.items() if v}))}


def train(xgb, x, info, params, rounds, named=False):
    """With `named`, the categories come from a data frame, so that the model may keep their names."""
    if not named:
        return {"model": saved(fit(xgb, matrix(xgb, x, info), params, rounds))}
    import pandas as pd

    frame = pd.DataFrame(x).add_prefix("f")
    for name in frame.columns[np.array(info["feature_types"]) == "c"]:
        levels = pd.Index([f"level {code}" for code in range(int(frame[name].max()) + 1)], dtype=object)
        frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), levels)
    data = xgb.DMatrix(frame, label=info["label"], enable_categorical=True)
    return {"model": saved(fit(xgb, data, params, rounds))}

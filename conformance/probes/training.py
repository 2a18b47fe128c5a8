"""What the training loop logs, and when it stops."""

import numpy as np

from conformance.probes.models import booster_of
from conformance.probes.trees import matrix


def mean_prediction(prediction, data):
    return "mean", float(np.mean(prediction, dtype=float))


def scripted(scores, name):
    """A custom metric that gives `scores`, one a call."""
    remaining = iter(scores)
    return lambda prediction, data: (name, next(remaining))


def logged(xgb, x, info, params, rounds=1, rows=None):
    """The last scores on the training rows and on `rows`: as logged, and from eval_set on new matrices."""

    def evals():
        return [(matrix(xgb, x, info), "train"), (matrix(xgb, x if rows is None else rows, info), "test")]

    watched, log = evals(), {}
    options = {"evals": watched, "evals_result": log, "verbose_eval": False, "custom_metric": mean_prediction}
    booster = xgb.train({"nthread": 1} | params, watched[0][0], rounds, **options)
    fields = booster.eval_set(evals(), 0, mean_prediction, output_margin=False).split("\t")[1:]
    return {
        "evaluated": {field.rpartition(":")[0]: float(field.rpartition(":")[2]) for field in fields},
        "logged": {f"{name}-{metric}": log[name][metric][-1] for name in log for metric in log[name]},
    }


def evaluated(xgb, x, info, params, rounds=1, rows=None, model=None):
    booster = booster_of(xgb, x, info, params, rounds, model)
    name, _, value = booster.eval(matrix(xgb, x if rows is None else rows, info)).rpartition(":")
    return {"name": name, "value": float(value)}


def stopped(xgb, x, info, params, rounds, patience, rows=None, earlier=0, maximize=None, script=None):
    """Early stopping on `rows`, after `earlier` rounds. `script` = (name, scores) is a custom metric."""
    data, log, params = matrix(xgb, x, info), {}, {"nthread": 1} | params
    booster = xgb.train(
        params,
        data,
        rounds,
        evals=[(matrix(xgb, x if rows is None else rows, info), "test")],
        evals_result=log,
        verbose_eval=False,
        early_stopping_rounds=patience,
        maximize=maximize,
        custom_metric=scripted(script[1], script[0]) if script else None,
        xgb_model=xgb.train(params, data, earlier) if earlier else None,
    )
    return {
        "rounds": booster.num_boosted_rounds(),
        "best_iteration": booster.best_iteration,
        "best_score": booster.best_score,
        "log": log,
        "margin": booster.predict(data, output_margin=True),
    }


def cross_validated(xgb, x, info, params, rounds, options):
    return xgb.cv({"nthread": 1} | params, matrix(xgb, x, info), rounds, as_pandas=False, **options)

"""The figures that published claims speak of."""

import json

import numpy as np

from conformance.probes.trees import injected, matrix, saved


def walk(tree, node=0):
    """Node ids, each before its left and then its right subtree."""
    left, right = tree["left_children"][node], tree["right_children"][node]
    return [node] if left < 0 else [node, *walk(tree, left), *walk(tree, right)]


def at_splits(tree, field):
    return [tree[field][node] for node in walk(tree) if tree["left_children"][node] >= 0]


def leaves(tree):
    return [tree["split_conditions"][node] for node in walk(tree) if tree["left_children"][node] < 0]


def figures(xgb, wanted, x, info, params, rounds=1, gradients=None, row=None, other=None):
    """`row` is a new row. `other` changes the parameters for a second model, which `agrees` compares."""
    data, history = matrix(xgb, x, info), {}
    options = {"obj": injected(gradients) if gradients else None, "verbose_eval": False}
    booster = xgb.train(
        params | {"nthread": 1}, data, rounds, evals=[(data, "own")], evals_result=history, **options
    )
    new = data if row is None else matrix(xgb, [row])
    learner = json.loads(saved(booster))["learner"]
    outer = learner["gradient_booster"]
    model = outer.get("gbtree", outer)["model"]
    trees = model.get("trees")

    def agrees():
        second = xgb.train(params | other | {"nthread": 1}, matrix(xgb, x, info), rounds)
        return np.array_equal(booster.predict(new), second.predict(new))

    def samples():
        """Where row i weighs 2**i, the bits of a root's cover are the rows that were sampled."""
        return np.array([tree["sum_hessian"][0] for tree in trees], int)

    def gain_shares():
        gains = np.array(list(booster.get_score(importance_type="gain").values()))
        return gains / gains.sum()

    known = {
        "accepted": lambda: True,
        "agrees": agrees,
        "bias_norm": lambda: float(learner["objective"]["lambdarank_param"]["lambdarank_bias_norm"]),
        "cuts": lambda: data.get_quantile_cut()[1][1:-1],
        "default_left": lambda: at_splits(trees[0], "default_left"),
        "distinct_samples": lambda: len(set(samples())),
        "features_used": lambda: len(set(at_splits(trees[0], "split_indices"))),
        "first_margin": lambda: booster.predict(data, output_margin=True)[0],
        "gain_shares": gain_shares,
        "gains": lambda: at_splits(trees[0], "loss_changes"),
        "intercept": lambda: json.loads(learner["learner_model_param"]["base_score"]),
        "last_leaf": lambda: leaves(trees[-1])[-1],
        "leaf_counts": lambda: [len(leaves(tree)) for tree in trees],
        "leaves": lambda: leaves(trees[0]),
        "left_gain": lambda: trees[0]["loss_changes"][1],
        "linear_weights": lambda: model["weights"][:-1],
        "margins": lambda: booster.predict(data, output_margin=True),
        "metric": lambda: next(iter(history["own"].values())),
        "new_margin": lambda: booster.predict(new, output_margin=True),
        "new_prediction": lambda: booster.predict(new),
        "nodes_added": lambda: len(walk(trees[0])) - 1,
        "root_gains": lambda: [tree["loss_changes"][0] for tree in trees],
        "shares_kept": lambda: [(samples() >> bit & 1).mean() for bit in (0, 1)],
        "thresholds": lambda: at_splits(trees[0], "split_conditions"),
        "tree_weights": lambda: model.get("weight_drop", outer.get("weight_drop")),
    }
    return {name: np.float32(known[name]()).ravel() for name in wanted}


def example(xgb, wanted, params, rounds, generate=None, masked=None, held_out=(), patience=None):
    """A logistic model of the breast cancer data, or of make_classification(**generate).

    Each of `held_out` is a share and a seed, and splits the training rows again; the last part is the one scored.
    `masked` is a share and a seed too: of the cells that go missing, in the whole table or in each part in turn.
    """
    from sklearn import datasets, metrics, model_selection

    x, y = (
        datasets.make_classification(**generate) if generate else datasets.load_breast_cancer(return_X_y=True)
    )
    share, rng = (masked[0], np.random.default_rng(masked[1])) if masked else (0, np.random.default_rng(0))

    def mask(values):
        return np.where(rng.random(values.shape) < share, np.nan, values)

    x = mask(x) if generate else x
    test_x, test_y = x, y
    for size, seed in held_out:
        parts = model_selection.train_test_split(x, y, test_size=size, random_state=seed, stratify=y)
        x, test_x, y, test_y = parts
    if not generate:
        x, test_x = mask(x), mask(test_x)
    data, test = matrix(xgb, x, {"label": y}), matrix(xgb, test_x, {"label": test_y})
    stopping = {"evals": [(test, "test")], "early_stopping_rounds": patience} if patience else {}
    params = {"objective": "binary:logistic", "nthread": 1} | params
    booster = xgb.train(params, data, rounds, verbose_eval=False, **stopping)
    first = json.loads(saved(booster[:1]))["learner"]["gradient_booster"]["model"]["trees"][0]
    p = booster.predict(test)
    known = {
        "accuracy": lambda: np.mean((p > 0.5) == test_y),
        "auc": lambda: metrics.roc_auc_score(test_y, p),
        "best_iteration": lambda: booster.best_iteration,
        "best_score": lambda: booster.best_score,
        "covers": lambda: [
            first["sum_hessian"][node] for node in walk(first) if first["left_children"][node] < 0
        ],
        "first_margins": lambda: booster.predict(test, output_margin=True)[:3],
        "leaves": lambda: leaves(first),
        "log_loss": lambda: metrics.log_loss(test_y, p),
        "right": lambda: np.sum((p > 0.5) == test_y),
        "rounds_kept": booster.num_boosted_rounds,
    }
    return {name: np.float32(known[name]()).ravel() for name in wanted}

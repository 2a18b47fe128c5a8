"""Turns a table with real labels into valid input for any objective."""

import numpy as np
from hypothesis import strategies as st

import refimpl.objectives
from conformance.suite.strategies import generators, some_of
from refimpl.arrays import f32

OBJECTIVES = tuple(refimpl.objectives.OBJECTIVES)
LOGISTIC = ("binary:logistic", "reg:logistic", "binary:logitraw")
SOFTMAX = ("multi:softprob", "multi:softmax")
RANKERS = ("rank:ndcg", "rank:pairwise", "rank:map")
ALPHAS = {"reg:quantileerror": "quantile_alpha", "reg:expectileerror": "expectile_alpha"}
ONE_COLUMN = (*SOFTMAX, *RANKERS, *ALPHAS, "survival:cox", "survival:aft")
RULE_OF = {
    "reg:squarederror": "objective.squared-error",
    "reg:squaredlogerror": "objective.squared-log",
    "reg:pseudohubererror": "objective.pseudo-huber",
    "reg:gamma": "objective.gamma",
    "count:poisson": "objective.poisson",
    "reg:tweedie": "objective.tweedie",
    **dict.fromkeys(LOGISTIC, "objective.logistic"),
    "binary:hinge": "objective.hinge",
    **dict.fromkeys(SOFTMAX, "objective.softmax"),
    "reg:absoluteerror": "objective.absolute",
    "reg:quantileerror": "objective.quantile",
    "reg:expectileerror": "objective.expectile",
    "survival:cox": "objective.cox",
    "survival:aft": "objective.aft",
}

POSITIVE_WEIGHT = {"scale_pos_weight": (2.7, 0.5)}
RANKING = {
    "lambdarank_pair_method": ("topk", "mean"),
    "lambdarank_num_pair_per_sample": (1, 3, 40),
    "lambdarank_normalization": (False,),
    "lambdarank_score_normalization": (False,),
    "lambdarank_unbiased": (False, True),
    "lambdarank_bias_norm": (0, 2.5),
    "ndcg_exp_gain": (False,),
}
CHOICES = {
    **dict.fromkeys((*LOGISTIC, "reg:squarederror", "reg:gamma", "reg:squaredlogerror"), POSITIVE_WEIGHT),
    **dict.fromkeys(RANKERS, RANKING),
    "reg:pseudohubererror": {"huber_slope": (0.3, 5)},
    "reg:tweedie": {"tweedie_variance_power": (1, 1.2, 1.9)},
    "count:poisson": {"max_delta_step": (0, 0.3)},
    "survival:aft": {
        "aft_loss_distribution": ("logistic", "extreme"),
        "aft_loss_distribution_scale": (0.4, 1.7),
    },
}


def labelled(name, y, rng, classes=3):
    """The arguments of a DMatrix that label it for the objective `name`, made from the real numbers `y`."""
    y = y.reshape(len(y), -1)[:, 0] if name in ONE_COLUMN else y
    if name == "survival:aft":
        time, kind = np.exp(y / 3), rng.integers(0, 4, len(y))  # exact; censored left, between, right
        upper = np.choose(kind, [time, time, 2 * time, np.inf])
        return {"label_lower_bound": f32(time * (kind != 1)), "label_upper_bound": f32(upper)}
    if name == "reg:logistic":
        y = np.clip(y / 6 + 0.5, 0, 1)
    elif name.startswith("binary:") or name == "rank:map":
        y = y > 0
    elif name in (*SOFTMAX, *RANKERS):
        y = np.floor(y) % classes
    elif name in ("count:poisson", "reg:tweedie"):
        y = np.maximum(y + 1, 0)
    elif name in ("reg:gamma", "reg:squaredlogerror"):
        y = abs(y) + (0.5 if name == "reg:gamma" else -0.5) * (abs(y) != 1)
    elif name == "survival:cox":
        y = (abs(y) + 1) * rng.choice([1, 1, -1], len(y))
    return {"label": np.asarray(y, f32)}


def outputs_of(case):
    params, label = case["params"], case["info"].get("label", case["x"][:, 0])
    alphas = params.get(ALPHAS.get(params.get("objective")), ())
    return params.get("num_class") or len(alphas) or label.size // len(label)


@st.composite
def for_objective(draw, name, case, fixed=None):
    """`case`, an input of `trees.train` with real labels, for the objective `name` with its parameters drawn.

    Some releases refuse some of these inputs, so compare with `may_refuse`.
    """
    rng, info, rows = draw(generators), dict(case["info"]), len(case["x"])
    params = {"objective": name} | draw(some_of(CHOICES.get(name, {})))
    if name in SOFTMAX:
        params["num_class"] = draw(st.sampled_from([3, 2, 5]))
    if name in ALPHAS:
        params[ALPHAS[name]] = draw(st.sampled_from([[0.3], [0.1, 0.5, 0.9], [0.75], [0.0, 1.0]]))
    info |= labelled(name, info.pop("label"), rng, params.get("num_class", 4))
    if name in RANKERS:
        info["qid"] = np.sort(rng.integers(0, draw(st.sampled_from([3, 1, 12])), rows))
        if "weight" in info:
            info["weight"] = info["weight"][: len(np.unique(info["qid"]))]
    case = case | {"info": info, "params": case["params"] | params | (fixed or {})}
    if "base_margin" in info:
        shape = rows, outputs_of(case)
        info["base_margin"] = np.resize(info["base_margin"].T, shape[::-1]).T.copy()
        info["base_margin"][:, 1:] = rng.permuted(info["base_margin"][:, 1:], axis=0)
    return case


@st.composite
def of_objectives(draw, names, cases, fixed=None):
    """One of `cases`, for one of the objectives in `names`."""
    return draw(for_objective(draw(st.sampled_from(names)), draw(cases), fixed))

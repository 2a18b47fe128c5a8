"""The CPU library, claiming a GPU. This exercises the checks of `--device cuda`; it shows nothing about GPUs."""

import xgboost


def library(mode):
    """`falls-back` admits to the CPU, as a CUDA build without a GPU does. `wrong` has lambda off by 1%."""
    info, train, save_config = xgboost.build_info(), xgboost.train, xgboost.Booster.save_config
    xgboost.build_info = lambda: info | {"USE_CUDA": True}

    def on_cpu(params, data, *arguments, **named):
        params = (
            params
            | {"device": "cpu"}
            | ({"lambda": 1.01 * params.get("lambda", 1)} if mode == "wrong" else {})
        )
        booster = train(params, data, *arguments, **named)
        booster.admits = mode == "falls-back" or (mode == "falls-back-later" and data.num_row() > 2)
        return booster

    def claimed(booster):
        text = save_config(booster)
        if getattr(booster, "admits", True):
            return text
        return text.replace('"cpu"', '"cuda:0"').replace("grow_quantile_histmaker", "grow_gpu_hist")

    xgboost.train, xgboost.Booster.save_config = on_cpu, claimed
    return xgboost

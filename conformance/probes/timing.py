"""How long the subject takes, by its own clock."""

import time


def training_seconds(xgb, x, info, params, rounds):
    times = []
    for _ in range(2):
        started = time.process_time()
        booster = xgb.train(params, xgb.DMatrix(x, nthread=1, **info), rounds)
        times.append(time.process_time() - started)
    return {"seconds": min(times), "rounds": booster.num_boosted_rounds()}

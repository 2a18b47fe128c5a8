"""The loop over rounds, with its log and early stopping, for one booster or for the folds of a data set."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from refimpl.arrays import Array
from refimpl.booster import Booster, CustomMetric, CustomObjective, Evals, Running
from refimpl.data import DMatrix
from refimpl.errors import InputError
from refimpl.metrics import higher_is_better
from refimpl.model_file.reading import Source
from refimpl.params import RawParams, canonical
from refimpl.releases import Release


class EarlyStopping:
    """Stops once `patience` rounds in a row have failed to beat the best score. A tie does not beat it."""

    def __init__(self, patience: int | None, maximize: bool | None, release: Release) -> None:
        self.patience, self.maximize, self.release = patience, maximize, release
        self.best_round, self.best_score = -1, np.nan

    def stops(self, iteration: int, metric: str, score: float) -> bool:
        higher = higher_is_better(metric, self.release) if self.maximize is None else self.maximize
        if self.best_round < 0 or (score > self.best_score if higher else score < self.best_score):
            self.best_round, self.best_score = iteration, score
        return bool(self.patience and iteration - self.best_round >= self.patience)


def train(
    params: RawParams,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    *,
    evals: Evals | None = None,
    obj: CustomObjective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: dict[str, dict[str, list[float]]] | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: Source | Booster | None = None,
    custom_metric: CustomMetric | None = None,
    release: str | Release | None = None,
) -> Booster:
    """As `xgboost.train` of `release`. Early stopping watches the last metric of the last data set."""
    evals = list(evals or ())
    names = [name for _, name in evals]
    if not all(isinstance(data, DMatrix) for data in [dtrain, *(data for data, _ in evals)]):
        raise InputError("dtrain, evals: expected refimpl.DMatrix objects")
    if len(set(names)) < len(names) or "-" in "".join(names):
        raise InputError("evals: the names must differ, and hold no '-'")
    booster = Booster(params, [dtrain], xgb_model, release)
    stopping = EarlyStopping(early_stopping_rounds, maximize, booster.release)
    earlier_rounds, running = booster.num_boosted_rounds(), Running()
    history: dict[str, dict[str, list[float]]] = {}
    for iteration in range(num_boost_round):
        booster.update(dtrain, iteration, obj)
        lines = booster.scores(evals, custom_metric, obj is not None, running)
        for name, metric, text in lines:
            history.setdefault(name, {}).setdefault(metric, []).append(float(text))
        if lines and verbose_eval and (iteration % verbose_eval == 0 or iteration == num_boost_round - 1):
            print(f"[{iteration}]", *(f"{n}-{m}:{float(text):.5f}" for n, m, text in lines), sep="\t")
        if early_stopping_rounds:
            if not lines:
                raise InputError("evals: early stopping needs a data set and a metric")
            stop = stopping.stops(earlier_rounds + iteration, lines[-1][1], float(lines[-1][2]))
            booster.set_attr(best_iteration=stopping.best_round, best_score=stopping.best_score)
            if stop:
                break
    if evals_result is not None:
        evals_result.update(history)
    return booster.reset()


def cv(
    params: RawParams,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    *,
    nfold: int = 3,
    stratified: bool = False,
    folds: Any = None,
    metrics: str | Sequence[str] = (),
    obj: CustomObjective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    as_pandas: bool = True,
    seed: int = 0,
    shuffle: bool = True,
    custom_metric: CustomMetric | None = None,
    release: str | Release | None = None,
) -> Any:
    """As `xgboost.cv`: the mean and the standard deviation of each score over the folds, round by round."""
    given = canonical(params) | ({"eval_metric": metrics} if metrics else {})
    if stratified and folds is None:
        from sklearn.model_selection import StratifiedKFold

        folds = StratifiedKFold(nfold, shuffle=True, random_state=seed)
    if hasattr(folds, "split"):
        folds = folds.split(dtrain.get_label(), dtrain.get_label())
    if folds is None:
        pairs = list(_equal_folds(dtrain, nfold, seed, shuffle))
    else:
        pairs = [(dtrain.slice(kept), dtrain.slice(held_out)) for kept, held_out in folds]
    packs = [(Booster(given, [kept], release=release), kept, held_out, Running()) for kept, held_out in pairs]
    stopping = EarlyStopping(early_stopping_rounds, maximize, packs[0][0].release)
    results: dict[str, list[float]] = {}
    for iteration in range(num_boost_round):
        for booster, kept, _, _ in packs:
            booster.update(kept, iteration, obj)
        scores = [
            booster.scores([(kept, "train"), (held_out, "test")], custom_metric, obj is not None, running)
            for booster, kept, held_out, running in packs
        ]
        for lines in zip(*scores, strict=True):
            (name, metric, _), values = lines[0], np.array([float(text) for _, _, text in lines])
            results.setdefault(f"{name}-{metric}-mean", []).append(values.mean())
            results.setdefault(f"{name}-{metric}-std", []).append(values.std())
        if results and stopping.stops(iteration, metric, values.mean()):
            results = {name: column[: stopping.best_round + 1] for name, column in results.items()}
            break
    if not as_pandas:
        return results
    import pandas

    return pandas.DataFrame(results)


def _equal_folds(data: DMatrix, count: int, seed: int, shuffle: bool) -> Iterator[tuple[DMatrix, DMatrix]]:
    """Rows, or whole queries, dealt into `count` consecutive runs."""
    starts = data.group_starts
    units = data.num_row() if starts is None else len(starts) - 1
    if not 2 <= count <= units:
        raise InputError(f"nfold: must be between 2 and {units}")

    def part(chosen: Array) -> DMatrix:
        if starts is None:
            return data.slice(chosen)
        rows = np.concatenate([np.arange(starts[query], starts[query + 1]) for query in chosen])
        matrix = data.slice(rows, allow_groups=True)
        matrix.set_info(
            group=np.diff(starts)[chosen], weight=[] if data.weight is None else data.weight[chosen]
        )
        return matrix

    runs = np.array_split(
        np.random.RandomState(seed).permutation(units) if shuffle else np.arange(units), count
    )
    for fold, held_out in enumerate(runs):
        yield part(np.concatenate(runs[:fold] + runs[fold + 1 :])), part(held_out)

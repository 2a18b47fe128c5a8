"""From a round's gradients to the task of each tree: the method, the cuts, and the order of random draws."""

from collections.abc import Iterator

import numpy as np

from refimpl.arrays import Array, f32
from refimpl.data import DMatrix
from refimpl.random import Engine
from refimpl.releases import Quirk, Release
from refimpl.trees.bins import Bins
from refimpl.trees.cuts import sorted_cuts, streamed_cuts
from refimpl.trees.exact_scans import SortedColumns
from refimpl.trees.grow import Task
from refimpl.trees.histogram import Histograms, paired
from refimpl.trees.round import Round
from refimpl.trees.sampling import ColumnSample, sample_rows, sample_rows_exact

CUT_QUIRKS = {Quirk.CUTS_BY_PRUNING, Quirk.FINITE_LOWEST_CUT, Quirk.GROUP_WEIGHT_LAGS_A_ROW}


class Planner:
    """Lives as long as xgboost's updater does, which is one booster and one method."""

    def __init__(self, method: str, release: Release) -> None:
        self.method, self.release = method, release
        self._private_engine: Engine | None = None

    def tasks(self, round: Round, outputs: slice, engine: Engine) -> Iterator[Task]:
        """One task per parallel tree. Each tree must be grown before the next is asked for."""
        formula, eta, data, g, h = (
            round.formula,
            round.eta,
            round.data,
            round.g[:, outputs],
            round.h[:, outputs],
        )
        params, private = formula.params, Quirk.PRIVATE_COLUMN_ENGINE in self.release

        def columns() -> ColumnSample:
            return ColumnSample(params, data.num_col(), data.feature_weights, engine, self._private_engine)

        if private and self.method != "exact" and self._private_engine is None:
            self._private_engine = Engine(engine.draw())
            if self.method == "hist":
                columns()  # drawn while the updater is set up, and never used
        if self.method == "approx":
            shared = columns()
            g, h = sample_rows(g, h, params, self.release, engine)
            source = self._histograms(
                data, params.max_bin, h[:, 0], anew=not round.objective.constant_hessian
            )
            yield from [Task("approx", formula, eta, source, paired(g, h), shared)] * params.num_parallel_tree
            return
        for _ in range(params.num_parallel_tree):
            if self.method == "hist":
                pairs = paired(*sample_rows(g, h, params, self.release, engine))
                yield Task("hist", formula, eta, self._histograms(data, params.max_bin), pairs, columns())
            else:
                kept = sample_rows_exact(h, params, engine)
                self._private_engine = Engine(engine.draw()) if private else None
                pairs = np.where(kept[:, None], paired(g, h), 0)
                yield Task(
                    "exact", formula, eta, _sorted(data), pairs, columns(), None if kept.all() else kept
                )

    def _histograms(
        self, data: DMatrix, max_bin: int, h: Array | None = None, anew: bool = False
    ) -> Histograms:
        """The matrix keeps its cuts until `max_bin` or the method changes. It may come with another's."""
        key = self.method, max_bin, self.release.quirks & CUT_QUIRKS
        if anew or data.cache.get("histograms", (None,))[0] != key:
            weights, given = self._sketch_weights(data, h), data.cache.get("given cuts")

            def cutter(feature: int, rows: Array, values: Array) -> Array:
                if given is not None:
                    return np.asarray(given[1][given[0][feature] : given[0][feature + 1]], f32)
                if anew and weights is not None:
                    rows, values = _sorted(data).column(feature)
                    return sorted_cuts(values, weights.take(rows), max_bin, self.release)
                return streamed_cuts(
                    values, None if weights is None else weights[rows], max_bin, self.release
                )

            bins = Bins(data.features, data.categorical, cutter)
            cuts = [
                edges[int(is_category) :]
                for edges, is_category in zip(bins.edges, data.categorical, strict=True)
            ]
            data.cache["cuts"] = np.cumsum([0, *map(len, cuts)], dtype=np.uint64), np.concatenate(cuts)
            data.cache["histograms"] = key, Histograms(bins)
        histograms: Histograms = data.cache["histograms"][1]
        return histograms

    def _sketch_weights(self, data: DMatrix, h: Array | None) -> Array | None:
        """The sample weight; under `approx` times h, which holds it already."""
        weights, starts = data.weight, data.group_starts
        if weights is not None and starts is not None and len(weights) != data.num_row():
            lag = Quirk.GROUP_WEIGHT_LAGS_A_ROW in self.release
            weights = weights[
                np.searchsorted(starts[1:], np.arange(data.num_row()), "left" if lag else "right")
            ]
        return weights if h is None else h * (f32(1) if weights is None else weights)


def _sorted(data: DMatrix) -> SortedColumns:
    if "sorted" not in data.cache:
        data.cache["sorted"] = SortedColumns(data.features)
    columns: SortedColumns = data.cache["sorted"]
    return columns

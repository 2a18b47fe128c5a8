"""The stages of `hist`. xgboost does not time its own, so each stands beside one whole tree of xgboost's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
import xgboost

import refimpl
from conformance.benchmarks.workloads import workload
from refimpl.params import parse_params
from refimpl.random import Engine
from refimpl.releases import release_of
from refimpl.trees.binned_scans import binned_scans
from refimpl.trees.gain import Gain
from refimpl.trees.grow import Task, grow
from refimpl.trees.histogram import paired
from refimpl.trees.nodes import ROOT, Nodes
from refimpl.trees.sampling import ColumnSample
from refimpl.trees.search import search

pytestmark = pytest.mark.parametrize("rows", [20_000, 200_000], scope="module")
REPEATS = 9
TREE = "one tree of xgboost's"


@dataclass
class Stage:
    task: Any
    all_rows: list[Any]
    one_tree: Any  # grows one tree in xgboost, from the same gradients and with its cuts in place


@pytest.fixture(scope="module")
def stage(rows):
    work = workload("plain", rows)
    g, h = np.float32(0.5) - work.info["label"][:, None], np.full((rows, 1), 0.25, np.float32)
    data, matrix = refimpl.DMatrix(work.X, **work.info), xgboost.DMatrix(work.X, nthread=1, **work.info)
    refimpl.train(work.params, data, 1)
    booster, params = xgboost.Booster(work.params, [matrix]), parse_params(work.params)
    booster.boost(matrix, 0, grad=g, hess=h)
    columns = ColumnSample(params, data.num_col(), None, Engine(0), None)
    task = Task(
        "hist", Gain(params, release_of()), params.eta, data.cache["histograms"][1], paired(g, h), columns
    )
    return Stage(task, [np.arange(rows)], lambda: booster.boost(matrix, 0, grad=g, hess=h))


def test_build(race, stage, rows):
    def build():
        return stage.task.source.build(stage.all_rows, stage.task.pairs)

    built, _ = race("root histogram", rows, build, stage.one_tree, REPEATS, against=TREE)
    assert built.imag.sum() == rows * 0.25 * stage.task.source.bins.num_feature


def test_build_beside_bincount(race, stage, rows):
    source, pairs = stage.task.source, stage.task.pairs
    g, h = pairs[:, 0].real.copy(), pairs[:, 0].imag.copy()

    def bincounts():
        return [np.bincount(codes, g) + 1j * np.bincount(codes, h) for codes in source.bins.codes]

    work = "root histogram kernel"
    built, counted = race(
        work,
        rows,
        lambda: source.build(stage.all_rows, pairs),
        bincounts,
        REPEATS,
        against="two np.bincount calls",
    )
    np.testing.assert_array_equal(built.ravel(), np.concatenate(counted))


def test_subtract(race, stage, rows):
    halves = np.array_split(stage.all_rows[0], 2)
    (parent,) = stage.task.source.build(stage.all_rows, stage.task.pairs)
    left, right = stage.task.source.build(halves, stage.task.pairs)
    sibling, _ = race("one subtraction", rows, lambda: parent - left, stage.one_tree, REPEATS, against=TREE)
    np.testing.assert_array_equal(sibling, right)


def test_scan(race, stage, rows):
    task = stage.task
    built, total = task.source.build(stage.all_rows, task.pairs), task.pairs.sum(axis=0)

    def scan():
        nodes = Nodes(task.formula, task.source.bins.num_feature, total)
        search(nodes, binned_scans(nodes, ROOT, task.allowed(nodes, ROOT), task.source.bins, built))
        return nodes.gain[0]

    assert race("one node's scan", rows, scan, stage.one_tree, REPEATS, against=TREE)[0] > 0


def test_whole_tree(race, stage, rows):
    (tree, _), _ = race("one tree", rows, lambda: grow(stage.task), stage.one_tree, REPEATS)
    assert len(tree.levels()) == 7

"""The best split of each node, among the candidates that scans offer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from refimpl.arrays import Array
from refimpl.trees.gain import TINY
from refimpl.trees.nodes import Nodes
from refimpl.trees.summary import run_starts

CACHED_CANDIDATES = 1 << 14
FEW_CANDIDATES = 2000  # up to here, working out every gain is quicker than ruling most of them out
CEILING_SLACK = 2.0**-18  # 64 float32 roundings; a gain has at most 16

Test = tuple[Array | float, Array | bool, Sequence[Array] | None]  # threshold, default_left, right categories


@dataclass
class Scan:
    """Lines of candidates. A line is one feature of one node, in the order that breaks its ties."""

    node: Array
    feature: Array
    sums: Array  # (lines, candidates, outputs): G + iH of one child; the other has the rest of the node
    of_left: bool  # which child that is
    test: Callable[[Array, Array], Test]  # of the candidates at (line, position)
    offered: Array | None = None  # (lines, candidates); None offers all


def search(nodes: Nodes, scans: Iterable[Scan], least_cover: Array | None = None) -> None:
    """Keep in `nodes` the largest finite gain above 0; on a tie, the lowest feature and then the first scanned.

    `least_cover`, by node id, replaces the formula's.
    """
    for scan in scans:
        if not scan.sums.size:
            continue
        least = (
            np.full(len(scan.node), nodes.formula.least_cover)
            if least_cover is None
            else least_cover[scan.node]
        )
        line, position = _contenders(nodes, scan, least)
        if not len(line):
            continue
        gain, left, right = _gains(nodes, scan, line, position)
        node, feature = scan.node[line], scan.feature[line]
        best = nodes.gain.copy()
        np.maximum.at(best, node, gain)
        wins = (gain == best[node]) & ((gain > nodes.gain[node]) | (feature < nodes.feature[node]))
        winners = np.flatnonzero(wins)
        winners = winners[np.lexsort((feature[winners], node[winners]))]
        winners = winners[run_starts(node[winners])]
        ids = node[winners]
        nodes.gain[ids], nodes.feature[ids] = gain[winners], feature[winners]
        nodes.left_sums[ids], nodes.right_sums[ids] = left[winners], right[winners]
        nodes.threshold[ids], nodes.default_left[ids], categories = scan.test(
            line[winners], position[winners]
        )
        if categories is not None or nodes.categories:
            nodes.categories.update(zip_longest(ids.tolist(), categories or ()))


def _gains(nodes: Nodes, scan: Scan, line: Array, position: Array) -> tuple[Array, Array, Array]:
    node, scanned = scan.node[line], scan.sums[line, position]
    rest = nodes.sums[node] - scanned
    left, right = (scanned, rest) if scan.of_left else (rest, scanned)
    sign = nodes.sign(scan.feature[line])
    gain = nodes.formula.of_split(left, right, nodes.score[node], nodes.bounds(node), sign)
    gain[~np.isfinite(gain)] = -np.inf
    return gain, left, right


def _contenders(nodes: Nodes, scan: Scan, least: Array) -> tuple[Array, Array]:
    """The allowed candidates, less those whose ceiling is below a gain that their node already has."""
    lines, width, _ = scan.sums.shape
    ceiling = np.empty((lines, width))
    totals = nodes.sums[scan.node][:, None]
    step = max(1, CACHED_CANDIDATES // width)
    for first in range(0, lines, step):
        for start in range(0, width, CACHED_CANDIDATES):
            some = slice(first, first + step)
            part = some, slice(start, start + CACHED_CANDIDATES)
            offered = None if scan.offered is None else scan.offered[part]
            _ceiling(scan.sums[part], totals[some], least[some, None], offered, nodes, out=ceiling[part])
    if ceiling.size <= FEW_CANDIDATES:
        line, position = np.nonzero(ceiling >= 0)
        return line, position
    peak_at = ceiling.argmax(axis=1)
    peak = ceiling[np.arange(lines), peak_at]
    reached, parent = nodes.gain.copy(), nodes.score[scan.node]

    def within_reach() -> tuple[Array, Array]:
        gain = reached[scan.node]
        needed = np.maximum(gain + parent - CEILING_SLACK * (gain + np.abs(parent)), 0)
        return np.flatnonzero(peak >= needed), needed

    line, needed = within_reach()
    if len(line):
        np.maximum.at(reached, scan.node[line], _gains(nodes, scan, line, peak_at[line])[0])
        line, needed = within_reach()
    at, position = np.divmod(np.flatnonzero(ceiling[line] >= needed[line, None]), width)
    return line[at], position


def _ceiling(
    sums: Array, totals: Array, least: Array, offered: Array | None, nodes: Nodes, out: Array
) -> None:
    """Σ G²/(H + λ) over both children, which no α, δ or constraint can raise; −1 for a forbidden candidate."""
    penalty, outputs = float(nodes.formula.params.reg_lambda), sums.shape[2]
    terms: list[Array] = []
    covers: list[Array] = []
    for output in range(outputs):
        G, H = sums[..., output].real.copy(), sums[..., output].imag.copy()
        other_G, other_H = totals[..., output].real - G, totals[..., output].imag - H
        covers = [covers[0] + H, covers[1] + other_H] if covers else [H, other_H]
        for square, cover in (G, H), (other_G, other_H):
            square *= square
            # An allowed child of a scalar tree has H ≥ 0, so with a penalty it never divides by 0 or less.
            square /= cover + penalty if penalty and outputs == 1 else np.maximum(cover + penalty, TINY)
            terms.append(square)
    np.add(terms[0], sum(terms[2:], terms[1]), out=out)
    lighter = np.minimum(covers[0], covers[1], out=covers[0])
    forbidden = (lighter / outputs if outputs > 1 else lighter) < least
    np.putmask(out, forbidden if offered is None else forbidden | ~offered, -1)

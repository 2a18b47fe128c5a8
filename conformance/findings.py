"""Turns a difference into a finding, with its input, its trees and its reproducer."""

import json
from typing import Any

import numpy as np

from conformance.compare import Difference
from conformance.probes import Probe
from conformance.reproducer import reproducer
from conformance.results import Finding, Json, Outcome
from refimpl.errors import InputError
from refimpl.model_file import read_model

LARGEST_TABLE = 2000  # cells


class Discrepancy(AssertionError):
    """Fails a check. Hypothesis raises many while it shrinks, so the finding is built only when asked for."""

    def __init__(
        self,
        rule: str,
        summary: str,
        probe: Probe | None = None,
        inputs: Json | None = None,
        difference: Difference | None = None,
        expected: Json | None = None,
        observed: Json | None = None,
        outcome: Outcome = "new discrepancy",
    ) -> None:
        super().__init__(f"{rule}: {summary}")
        self.rule, self.summary, self.outcome = rule, summary, outcome
        self.probe, self.inputs, self.difference = probe, inputs or {}, difference
        self.expected, self.observed = expected or {}, observed or {}

    def finding(self) -> Finding:
        finding = Finding(
            self.rule, self.summary, params=self.inputs.get("params"), table=_table(self.inputs)
        )
        if self.probe:
            finding.reproducer = reproducer(
                self.probe, self.inputs, self.observed, self.difference, str(self), list(self.expected)
            )
        if found := self.difference:
            finding.expected, finding.observed, finding.bound = found.expected, found.observed, found.bound
            finding.tree, finding.node = found.tree, found.node
            if found.tree is not None:
                finding.expected_tree = _drawn(self.expected.get(str(found.path[0])), found)
                finding.observed_tree = _drawn(self.observed.get(str(found.path[0])), found)
        return finding


def _drawn(model: str | None, difference: Difference) -> list[Json] | None:
    from conformance.report import drawn_tree  # slow to import, and most runs draw nothing new

    try:
        trees = read_model(json.loads(model))[0].trees if model else []
        return drawn_tree(trees[difference.tree or 0], focus=difference.node)
    except (InputError, IndexError):
        return None  # a faulty subject may save a model that cannot be read


def _table(inputs: Json) -> dict[str, list[Any]] | None:
    """By convention `x` holds the features, and `info` the other arguments of a DMatrix."""
    x = inputs.get("x")
    if not isinstance(x, list | np.ndarray) or np.ndim(x) != 2 or np.size(x) > LARGEST_TABLE:
        return None
    columns = {f"f{index}": column for index, column in enumerate(np.asarray(x).T)}
    columns |= {
        name: value for name, value in inputs.get("info", {}).items() if not name.startswith("feature")
    }
    if inputs.get("gradients") is not None:
        columns["g"], columns["h"] = inputs["gradients"]
    return {
        name: np.asarray(each).tolist() for name, each in columns.items() if np.shape(each)[:1] == (len(x),)
    }

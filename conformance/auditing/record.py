"""What an audit found, and the one way in which it compares numbers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conformance import bounds
from conformance.results import Finding
from refimpl.arrays import Array
from refimpl.releases import Quirk


@dataclass
class Audit:
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # why some part could not be decided
    error_share: dict[str, float] = field(default_factory=dict)  # rule -> largest error over its bound
    nodes: int = 0
    defects: list[Quirk] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.findings and not self.unchecked

    def extend(self, other: "Audit") -> None:
        self.findings += other.findings
        self.unchecked += other.unchecked
        self.nodes += other.nodes
        for rule, share in other.error_share.items():
            self.error_share[rule] = max(self.error_share.get(rule, 0), share)


@dataclass
class Recorder:
    """Writes to `audit` about one tree, or with `tree` None about the model as a whole."""

    audit: Audit
    tree: int | None = None

    def fault(self, rule: str, node: Any, what: str, expected: Any, observed: Any, bound: Any = None) -> None:
        node, expected, observed, bound = (
            np.asarray(each).tolist() for each in (node, expected, observed, bound)
        )
        self.audit.findings.append(Finding(rule, what, None, self.tree, node, expected, observed, bound))

    def doubt(self, node: Any, why: str) -> None:
        self.audit.unchecked.append(why if self.tree is None else f"tree {self.tree}, node {node}: {why}")

    def compare(
        self,
        rule: str,
        what: str,
        ids: Array | None,
        expected: Array,
        observed: Array,
        bound: Array,
        scale: Any,
    ) -> None:
        """Row i belongs to node ids[i]. An error within its bound must also be immaterial beside `scale`."""
        same = (expected == observed) | (np.isnan(expected) & np.isnan(observed))
        share = self.audit.error_share.setdefault(rule, 0)
        if same.all():
            return
        error = np.where(same, 0, np.abs(expected.astype(float) - observed))
        wrong = ~same & (~np.isfinite(error) | (error > bound))
        material = ~same & ~wrong & ~(error <= bounds.MATERIAL * scale)
        self.audit.error_share[rule] = float(np.max(np.where(same | wrong, 0, error / bound), initial=share))
        for place in map(tuple, np.argwhere(wrong | material)):
            node, index = (None, place) if ids is None else (ids[place[0]], place[1:])
            several = expected.size > (1 if ids is None else len(ids))
            name = f"{what} {list(map(int, index))}" if several else what
            values = (
                f"{name} is {observed[place]:.9g}, but the data and parameters give {expected[place]:.9g}"
            )
            if wrong[place]:
                self.fault(rule, node, values, expected[place], observed[place], bound[place])
            else:
                self.doubt(node, f"{values}; the sums are too ill-conditioned to say which is right")

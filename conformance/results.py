"""What a run found. `results.json` holds exactly this, and every report is rendered from it."""

from dataclasses import dataclass, field
from typing import Any, Literal

FORMAT = 1
XGBOOST_TIME = "xgboost's time"

Verdict = Literal["conforms", "differs", "undecided"]
Outcome = Literal["agrees", "known discrepancy", "new discrepancy", "refused", "crashed", "not checked"]
Kind = Literal["defect", "intended change", "differs from its docs"]
Json = dict[str, Any]


@dataclass
class Rule:
    id: str
    area: str
    title: str
    statement: str
    formula: str = ""  # LaTeX
    source: str = ""


@dataclass
class Finding:
    rule: str
    summary: str
    known: str | None = None  # the id of a ledger entry
    tree: int | None = None
    node: int | None = None
    expected: Any = None
    observed: Any = None
    bound: float | None = None
    subject: str | None = None
    kind: Kind | None = None
    upstream: str | None = None  # a link
    cause: str | None = None  # the likely cause, where the numbers reveal one
    params: Json | None = None
    table: dict[str, list[Any]] | None = None  # the smallest input, by column; never a user's rows
    # Nodes reachable from the root: {id, left, right, label, default_left, gain, cover}; left is null at a leaf.
    expected_tree: list[Json] | None = None
    observed_tree: list[Json] | None = None
    reproducer: str | None = None  # a Python program that needs only the subject and NumPy


@dataclass
class Check:
    """One rule on one subject: a cell of the report's grid."""

    rule: str
    subject: str
    outcome: Outcome
    cases: int = 0
    error_share: float | None = None  # the largest error seen, as a share of its bound
    detail: str = ""  # why it was refused, crashed or not checked
    seconds: float = 0.0


@dataclass
class Subject:
    name: str  # unique within a run, such as "xgboost 3.4.1"
    release: str
    environment: Json = field(default_factory=dict)  # versions of Python and packages, build information
    notes: list[str] = field(default_factory=list)


@dataclass
class Claim:
    id: str
    statement: str
    source: str
    holds: dict[str, bool | None] = field(default_factory=dict)  # by subject; null where not checked
    observed: dict[str, str] = field(default_factory=dict)


@dataclass
class Parameter:
    name: str
    status: Literal["modelled", "no effect", "out of scope", "unplaced"]
    detail: str  # the rule that exercises it, or the reason


@dataclass
class Cause:
    quirk: str | None  # null for a difference that no quirk explains
    summary: str


@dataclass
class Benchmark:
    work: str
    rows: int
    ratio: float  # ours over `against`, in the same run
    against: str = XGBOOST_TIME


@dataclass
class Drift:
    """How far predictions move between two releases."""

    rows: int
    rows_changed: int
    quantiles: list[tuple[float, float]]  # (share of rows, absolute change at that quantile)
    metric: str
    metric_by_round: dict[str, list[float]]  # by subject


@dataclass
class Results:
    command: Literal["check", "audit", "diff", "bench"]
    verdict: Verdict
    headline: str  # the answer, in one sentence
    run: Json = field(default_factory=dict)  # tool version, start, seconds, profile, seed, hashes of inputs
    subjects: list[Subject] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)
    benchmarks: list[Benchmark] = field(default_factory=list)
    drift: Drift | None = None

"""From what each check recorded to the cells, findings and verdict of a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from conformance.results import Check, Claim, Finding, Json, Outcome, Parameter, Results, Subject, Verdict
from conformance.rules import catalogue

if TYPE_CHECKING:
    from conformance.judge import Judge

# A cell shows the worst outcome among its checks.
WORST_FIRST: list[Outcome] = [
    *("crashed", "new discrepancy", "refused"),
    *("not checked", "known discrepancy", "agrees"),
]


@dataclass
class Record:
    """One test on one subject."""

    KEY: ClassVar = "xgbconform"

    test: str
    subject: str
    rules: list[str]
    outcome: Outcome = "agrees"  # apart from known discrepancies
    detail: str = ""
    broken: bool = False  # the fault is the suite's or the reference's, so nothing is decided
    cases: int = 0
    seconds: float = 0
    error_share: dict[str, float] = field(default_factory=dict)
    replays: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)

    def take(self, judge: "Judge") -> None:
        self.cases, self.error_share, self.replays = judge.cases, judge.error_share, dict(judge.replays)
        self.claims, self.parameters = judge.claims, judge.parameters
        self.findings += judge.known.values()
        for finding in self.findings:
            finding.subject = self.subject

    @classmethod
    def from_json(cls, fields: Json) -> "Record":
        kinds = {"findings": Finding, "claims": Claim, "parameters": Parameter}
        for key, kind in kinds.items():
            fields[key] = [kind(**each) for each in fields[key]]
        return cls(**fields)

    def outcomes(self) -> Iterator[tuple[str, Outcome]]:
        """A check that stopped at a discrepancy under one rule says nothing of its other rules."""
        for finding in self.findings:
            yield finding.rule, "known discrepancy" if finding.known else self.outcome
        stopped = any(finding.known in (None, "accepted") for finding in self.findings)
        for rule in self.rules:
            if rule not in {finding.rule for finding in self.findings}:
                yield rule, "not checked" if stopped else self.outcome


def tally(
    records: Sequence[Record], subjects: list[Subject], problems: Sequence[str], strict: bool
) -> Results:
    """`problems` are reasons, outside any one check, why the run is incomplete."""
    records = sorted(records, key=lambda record: record.test)
    checks, findings = _checks(records, subjects), _findings(records)
    problems = [*problems, *(record.detail for record in records if record.broken)]
    if all(check.outcome == "not checked" for check in checks):
        problems.append("no check was made")
    verdict, headline = _verdict(checks, findings, subjects, problems, strict)
    checked = {check.rule for check in checks}
    rules = [rule for rule in catalogue().values() if rule.id in checked]
    results = Results("check", verdict, headline, {}, subjects, rules, checks, findings)
    results.claims, results.parameters = _claims(records), _parameters(records)
    for subject in subjects:
        replays = sum(
            (Counter(each.replays) for each in records if each.subject == subject.name), Counter[str]()
        )
        if replays:
            counts = ", ".join(f"{count} {name}" for name, count in replays.most_common())
            subject.notes.append(f"Models replayed by the reference: {counts}.")
    return results


def _checks(records: Sequence[Record], subjects: list[Subject]) -> list[Check]:
    cells: dict[tuple[str, str], list[tuple[Outcome, Record]]] = defaultdict(list)
    for record in records:
        for rule, outcome in record.outcomes():
            cells[rule, record.subject].append((outcome, record))
    checks = []
    for rule, subject in ((rule, subject.name) for rule in catalogue() for subject in subjects):
        if cell := cells.get((rule, subject)):
            outcome, worst = min(cell, key=lambda pair: WORST_FIRST.index(pair[0]))
            cases, seconds = sum(each.cases for _, each in cell), sum(each.seconds for _, each in cell)
            share = max(
                (each.error_share[rule] for _, each in cell if rule in each.error_share), default=None
            )
            checks.append(Check(rule, subject, outcome, cases, share, worst.detail, round(seconds, 3)))
    return checks


def _findings(records: Sequence[Record]) -> list[Finding]:
    """New ones first. A ledger entry counts once for each subject, with its own pinned input if that ran."""
    pinned_first = sorted(records, key=lambda record: "test_ledger" not in record.test)
    distinct: dict[tuple[str | None, ...], Finding] = {}
    for finding in (finding for record in pinned_first for finding in record.findings):
        distinct.setdefault((finding.known, finding.subject, finding.rule, finding.summary), finding)
    order = {rule: position for position, rule in enumerate(catalogue())}
    return sorted(distinct.values(), key=lambda finding: (finding.known is not None, order[finding.rule]))


def _claims(records: Sequence[Record]) -> list[Claim]:
    claims: dict[str, Claim] = {}
    for claim in (claim for record in records for claim in record.claims):
        merged = claims.setdefault(claim.id, claim)
        merged.holds, merged.observed = merged.holds | claim.holds, merged.observed | claim.observed
    return list(claims.values())


def _parameters(records: Sequence[Record]) -> list[Parameter]:
    found = {parameter.name: parameter for record in records for parameter in record.parameters}
    return [found[name] for name in sorted(found)]


def _verdict(
    checks: list[Check], findings: list[Finding], subjects: list[Subject], problems: list[str], strict: bool
) -> tuple[Verdict, str]:
    names = ", ".join(subject.name for subject in subjects)
    if new := [finding for finding in findings if not finding.known]:
        where = ", ".join(dict.fromkeys(str(finding.subject) for finding in new))
        return "differs", f"{_count(len(new), 'new discrepancy', 'new discrepancies')} in {where}."
    defects = len({finding.known for finding in findings if finding.kind == "defect"})
    if strict and defects:
        return "differs", f"Nothing new in {names}, but --strict counts {_count(defects, 'known defect')}."
    if problems:
        return "undecided", f"The check of {names} is incomplete: {' '.join(problems[0].split())[:300]}"
    unchecked = len({check.rule for check in checks if check.outcome == "not checked"})
    known = _count(len({finding.known for finding in findings}), "known discrepancy", "known discrepancies")
    rest = f", {unchecked} not fully checked" if unchecked else ""
    rules = _count(len({check.rule for check in checks}), "rule")
    return "conforms", f"Nothing new in {names}: {rules}{rest}; {known} ({_count(defects, 'defect')})."


def _count(count: int, one: str, many: str | None = None) -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"

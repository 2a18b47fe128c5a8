"""The results, grouped as the HTML report lists them."""

import math
from dataclasses import dataclass, field

from conformance.results import Check, Finding, Outcome, Results, Rule


@dataclass
class Card:
    """A new finding, or all findings of one ledger entry."""

    anchor: str
    findings: list[Finding] = field(default_factory=list)

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(finding.subject for finding in self.findings if finding.subject))


@dataclass
class Row:
    """A rule, and how each subject fared."""

    rule: Rule
    checks: dict[str, Check] = field(default_factory=dict)
    cards: list[Card] = field(default_factory=list)

    @property
    def outcomes(self) -> set[Outcome]:
        return {check.outcome for check in self.checks.values()}

    @property
    def error_share(self) -> float | None:
        shares = [check.error_share for check in self.checks.values() if check.error_share is not None]
        return max((math.inf if math.isnan(share) else share for share in shares), default=None)

    def link(self, subject: str) -> str:
        """The anchor of the first finding about `subject`, or else that of the rule."""
        about = (card.anchor for card in self.cards if subject in card.subjects or not card.subjects)
        agrees = self.checks[subject].outcome == "agrees"
        return f"rule-{self.rule.id}" if agrees else next(about, f"rule-{self.rule.id}")


class View:
    def __init__(self, results: Results, most_cards: int) -> None:
        cards = _cards(results.findings)
        self.new = [card for card in cards if not card.first.known]
        self.known = [card for card in cards if card.first.known]
        self.cards = self.new[:most_cards] + self.known[:most_cards]
        self.cards_left_out = len(cards) - len(self.cards)
        self.columns = list(dict.fromkeys(check.subject for check in results.checks))
        self.rows = {rule.id: Row(rule) for rule in results.rules}
        for check in results.checks:
            self._row(check.rule).checks[check.subject] = check
        for card in self.cards:
            for rule in dict.fromkeys(finding.rule for finding in card.findings):
                self._row(rule).cards.append(card)

    @property
    def areas(self) -> dict[str, list[Row]]:
        areas: dict[str, list[Row]] = {}
        for row in self.rows.values():
            areas.setdefault(row.rule.area, []).append(row)
        return areas

    @property
    def error_shares(self) -> list[Row]:
        """The rules that met any error at all, the closest to its bound first."""
        return sorted(
            (row for row in self.rows.values() if row.error_share), key=lambda row: -(row.error_share or 0)
        )

    def _row(self, rule: str) -> Row:
        return self.rows.setdefault(rule, Row(Rule(rule, rule.partition(".")[0], "", "")))


def _cards(findings: list[Finding]) -> list[Card]:
    cards: dict[str, Card] = {}
    for number, finding in enumerate(findings, start=1):
        anchor = f"known-{finding.known}" if finding.known else f"finding-{number}"
        cards.setdefault(anchor, Card(anchor)).findings.append(finding)
    return list(cards.values())

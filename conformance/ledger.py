"""Known discrepancies: the project's ledger, and a user's own list of accepted ones."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from conformance.locations import FIXTURES
from conformance.results import Finding, Json, Kind
from conformance.rules import rule_named
from refimpl.errors import InputError
from refimpl.releases import KNOWN_RELEASES, Quirk, Release, release_of


@dataclass
class Entry:
    """fixtures/schemas/ledger.json describes the fields."""

    id: str
    rule: str
    kind: Kind
    summary: str
    releases: tuple[str, ...]
    probe: str
    inputs: Json
    quirk: Quirk | None = None
    upstream: str | None = None
    expected: Json | None = None
    steps: float = 0
    since: str = KNOWN_RELEASES[0]
    corrupts_memory: bool = False

    @property
    def span(self) -> str:
        return " to ".join(dict.fromkeys([self.releases[0], self.releases[-1]]))

    def applies_to(self, release: Release) -> bool:
        """A release that is not in the table counts as the one before it."""
        earlier = [known for known in KNOWN_RELEASES if release_of(known).version <= release.version]
        return earlier[-1] in self.releases

    def cited_in(self, finding: Finding) -> Finding:
        finding.known, finding.kind, finding.upstream = self.id, self.kind, self.upstream
        finding.summary, finding.cause = self.summary, finding.summary
        return finding


@cache
def ledger() -> dict[str, Entry]:
    return {path.stem: _read_entry(path) for path in sorted((FIXTURES / "ledger").glob("*.toml"))}


def entry_for(quirk: Quirk) -> Entry | None:
    return next((entry for entry in ledger().values() if entry.quirk is quirk), None)


def _read_entry(path: Path) -> Entry:
    fields = tomllib.loads(path.read_text("utf-8"))
    if "quirk" in fields:
        quirk = fields["quirk"] = {quirk.id: quirk for quirk in Quirk}[fields["quirk"]]
        fields = {"summary": quirk.summary, "releases": quirk.releases} | fields
    else:
        first, last = fields.pop("first"), fields.pop("last", KNOWN_RELEASES[-1])
        fields["releases"] = KNOWN_RELEASES[KNOWN_RELEASES.index(first) : KNOWN_RELEASES.index(last) + 1]
    fields["summary"] = " ".join(fields["summary"].split())
    return Entry(path.stem, **fields)


@dataclass
class Accepted:
    rule: str
    reason: str
    check: str = ""  # part of the name of the check that finds it
    release: str | None = None

    def covers(self, rule: str, check: str, release: Release) -> bool:
        return rule == self.rule and self.check in check and self.release in (None, str(release))


def read_accepted(path: Path) -> list[Accepted]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"--accept: {path} cannot be read as UTF-8 TOML: {error}") from None
    try:
        accepted = [Accepted(**fields) for fields in tables.pop("accept", [])]
        if tables or not all(isinstance(value, str | None) for a in accepted for value in vars(a).values()):
            raise TypeError
    except TypeError:
        shape = "[[accept]] tables with the strings rule and reason, and optionally check and release"
        raise InputError(f"--accept: {path} must hold only {shape}") from None
    for each in accepted:
        rule_named(each.rule)
    return accepted

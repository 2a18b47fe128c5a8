"""What a check uses to question a subject. Each method returns on agreement, and raises otherwise."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from unittest import SkipTest

from conformance.compare import Comparison, Difference, Within, steps_of_largest
from conformance.draws import depends_on_cpp_library, draws_as_modelled
from conformance.findings import Discrepancy
from conformance.ledger import Entry, ledger
from conformance.probes import Probe, probe_named
from conformance.results import Claim, Finding, Json, Parameter
from conformance.subjects import Crashed, Refused, Subject, Unsupported
from conformance.subjects.reference import run_reference
from refimpl.errors import InputError, NotModelledError
from refimpl.releases import Quirk, Release, release_of

REFUSAL = "refused"  # the only observation of a probe that ended in an error


class NotChecked(SkipTest):
    """The check cannot be made on this subject, for a reason that is no fault of either."""


class NotApplicable(NotChecked):
    """There is nothing to check on this subject, so the check counts for no rule."""


class Judge:
    def __init__(self, subject: Subject, rule: str, peers: Sequence[Subject] = ()) -> None:
        self.subject, self.release, self.rule = subject, subject.release, rule
        self.peers = [peer for peer in peers if peer is not subject]  # the other subjects of this run
        self.cases = 0
        self.error_share: dict[str, float] = {}
        self.known: dict[str, Finding] = {}
        self.claims: list[Claim] = []
        self.parameters: list[Parameter] = []
        self.replays = Counter[str]()

    def observe(
        self, probe: Probe, inputs: Json, may_refuse: bool = False, on: Subject | None = None
    ) -> Json:
        """What the subject, or the peer `on`, sees. A refusal that is allowed gives {"refused": message}."""
        self.cases += 1
        try:
            return (on or self.subject).run(probe, **inputs)
        except Refused as error:
            if may_refuse:
                return {REFUSAL: str(error)}
            raise Discrepancy(self.rule, f"valid input: {error}", probe, inputs, outcome="refused") from None
        except Crashed as error:
            raise Discrepancy(self.rule, f"the subject {error}", probe, inputs, outcome="crashed") from None
        except Unsupported as error:
            raise NotChecked(str(error)) from None

    def reference(
        self, probe: Probe, inputs: Json, may_refuse: bool = False, release: Release | None = None
    ) -> Json:
        """What the reference sees, with the quirks of the subject's release unless another is given."""
        self.require_modelled_draws(inputs)
        try:
            return run_reference(release or self.release, probe, inputs)
        except InputError as error:
            if may_refuse and not isinstance(error, NotModelledError):
                return {REFUSAL: str(error)}
            raise

    def require_modelled_draws(self, inputs: Json) -> None:
        if depends_on_cpp_library(inputs) and not draws_as_modelled(self.subject):
            raise NotChecked("this build's C++ standard library draws random numbers in another way")

    def compare(self, probe: Probe, inputs: Json, within: Within = None, may_refuse: bool = False) -> Json:
        """The subject sees what the reference sees. With `may_refuse`, they may also both refuse."""
        return self.expect(probe, inputs, self.reference(probe, inputs, may_refuse), within)

    def refuses(self, probe: Probe, inputs: Json) -> None:
        """The input is invalid: the reference and the subject both say so."""
        if REFUSAL not in self.compare(probe, inputs, may_refuse=True):
            raise RuntimeError("both the reference and the subject accept input that is meant to be invalid")

    def expect(
        self, probe: Probe, inputs: Json, expected: Json, within: Within = None, known: str | None = None
    ) -> Json:
        """The subject sees `expected`; other observations are ignored. `known` is as for `routes`."""
        observed = self._observe_or_excuse(probe, inputs, known, expected)
        if observed is not None:
            self.settle(self.discrepancy(probe, inputs, expected, observed, within), known)
        return observed or {REFUSAL: known}

    def routes(self, probe: Probe, inputs: Json, within: Within = None, known: str | None = None) -> Json:
        """Each observation is one route to the same answer, and all equal the first.

        `known` names a ledger entry. Pass it only for inputs that meet the entry's cause: on the releases
        that it lists, a disagreement, a refusal or a crash is then that known discrepancy.
        """
        observed = self._observe_or_excuse(probe, inputs, known, {})
        if observed is not None:
            self.settle(self.discrepancy(probe, inputs, _first_route(observed), observed, within), known)
        return observed or {REFUSAL: known}

    def holds(
        self, condition: Any, summary: str, probe: Probe | None = None, inputs: Json | None = None
    ) -> None:
        """For what is no equality, such as an order or a count. `summary` says what is wrong if it fails."""
        if not condition:
            raise Discrepancy(self.rule, summary, probe, inputs)

    def claim(self, id: str, statement: str, source: str, holds: bool | None, observed: str = "") -> None:
        """Records whether a published statement is true of this subject. A false one fails nothing."""
        name, truth = self.subject.name, None if holds is None else bool(holds)
        self.claims.append(Claim(id, statement, source, {name: truth}, {name: observed}))

    def discrepancy(
        self, probe: Probe, inputs: Json, expected: Json, observed: Json, within: Within = None
    ) -> Discrepancy | None:
        if REFUSAL in expected and REFUSAL in observed:
            return None
        if REFUSAL in observed:
            return Discrepancy(
                self.rule, f"valid input: {observed[REFUSAL]}", probe, inputs, outcome="refused"
            )
        if REFUSAL in expected:
            summary = f"invalid input is accepted ({expected[REFUSAL]})"
            return Discrepancy(self.rule, summary, probe, inputs, Difference((), "an error", "an answer"))
        comparison = Comparison(expected, observed, within)
        if not comparison.differences:
            self.note_error_share({self.rule: comparison.error_share})
            return None
        first = comparison.differences[0]
        return Discrepancy(self.rule, str(first), probe, inputs, first, expected, observed)

    def settle(self, discrepancy: Discrepancy | None, known: str | None = None) -> None:
        if discrepancy and not self._applies(known):
            raise discrepancy
        if discrepancy and known and known not in self.known:
            self.known[known] = ledger()[known].cited_in(discrepancy.finding())

    def note_error_share(self, shares: dict[str, Any]) -> None:
        for rule, share in shares.items():
            if share is not None:
                self.error_share[rule] = max(self.error_share.get(rule, 0), float(share))

    def verify(self, entry: Entry) -> None:
        """The entry's input shows its discrepancy on the releases that it lists, and on no other."""
        probe, inputs = probe_named(entry.probe), entry.inputs
        within = steps_of_largest(entry.steps) if entry.steps else None
        if entry.quirk:
            self._verify_quirk(entry, entry.quirk, probe, within)
        elif (
            self.subject.implementation != "xgboost" or self.release.version < release_of(entry.since).version
        ):
            raise NotApplicable(f"this ledger entry is about the library's own code, from {entry.since} on")
        elif entry.expected:
            self.expect(probe, inputs, entry.expected, within, entry.id)
        else:
            self.routes(probe, inputs, within, entry.id)
        if entry.applies_to(self.release) and entry.id not in self.known:
            raise Discrepancy(
                self.rule, f"the ledger entry {entry.id} is stale: its input no longer shows it"
            )

    def _verify_quirk(self, entry: Entry, quirk: Quirk, probe: Probe, within: Within) -> None:
        inputs = entry.inputs
        modelled, observed = self.reference(probe, inputs, True), self.observe(probe, inputs, True)
        shown = None
        if quirk in self.release:
            intended = self.reference(probe, inputs, True, self.release.toggled(quirk))
            if not (shown := self.discrepancy(probe, inputs, intended, observed, within)):
                return
        self.settle(self.discrepancy(probe, inputs, modelled, observed, within))
        self.settle(shown, entry.id)

    def _observe_or_excuse(
        self, probe: Probe, inputs: Json, known: str | None, expected: Json
    ) -> Json | None:
        """None if the subject refused or crashed, and that is the known discrepancy."""
        try:
            return self.observe(probe, inputs, may_refuse=REFUSAL in expected)
        except Discrepancy as failure:
            failure.expected = expected
            self.settle(failure, known)
            return None
        finally:
            if known and self._applies(known) and ledger()[known].corrupts_memory:
                self.subject.close()  # the next probe starts a sound process

    def _applies(self, known: str | None) -> bool:
        return known is not None and ledger()[known].applies_to(self.release)


def _first_route(observed: Json) -> Json:
    """What every route should give."""
    assert len(observed) > 1, "a route check needs two routes"
    return dict.fromkeys(observed, next(iter(observed.values())))

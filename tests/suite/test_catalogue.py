"""Rules, the ledger and the golden cases are complete, well formed, and met by the reference alone."""

import json
import subprocess
import sys
import tomllib

import jsonschema
import pytest

from conformance.compare import Comparison
from conformance.golden import AREAS, RECORDED_RELEASES, defined_cases, golden_cases
from conformance.ledger import entry_for, ledger, read_accepted
from conformance.locations import FIXTURES, SUITE
from conformance.probes import probe_name, probe_named
from conformance.rules import catalogue
from conformance.subjects.reference import run_reference
from conformance.subjects.worker import dumps
from refimpl.errors import InputError
from refimpl.releases import Quirk, release_of

CITED_RULES = """
import json, sys, pytest
class Collector:
    def pytest_collection_finish(self, session):
        print(json.dumps([[r for m in item.iter_markers("rule") for r in m.args] for item in session.items]))
pytest.main([sys.argv[1], "--collect-only", "-qqq", "--profile=ci"], [Collector()])
"""


@pytest.mark.parametrize(("folder", "read"), [("ledger", tomllib.loads), ("golden", json.loads)])
def test_fixtures_fit_their_schema(folder, read):
    validator = jsonschema.Draft202012Validator(json.loads((FIXTURES / f"schemas/{folder}.json").read_text()))
    problems = {
        path.name: error.message[:200]
        for path in (FIXTURES / folder).iterdir()
        for error in validator.iter_errors(read(path.read_text("utf-8")))
    }
    assert not problems


def test_fixtures_are_under_10_mb():
    assert sum(path.stat().st_size for path in FIXTURES.rglob("*")) < 10**7


def test_every_quirk_has_a_ledger_entry():
    assert not [quirk.id for quirk in Quirk if not entry_for(quirk)]


def test_every_rule_has_a_check_and_every_check_a_rule():
    output = subprocess.run([sys.executable, "-c", CITED_RULES, SUITE], capture_output=True, text=True).stdout
    cited = json.loads(next(line for line in output.splitlines() if line.startswith("[[")))
    assert all(cited)
    assert {rule for rules in cited for rule in rules} == set(catalogue())


def test_the_recorded_cases_are_the_defined_ones():
    defined = [
        (f"{area}/{case.id}", case.rule, probe_name(case.probe), dumps(case.inputs), case.steps)
        for area in AREAS
        for case in defined_cases(area)
    ]
    recorded = [(name, c.rule, c.probe, dumps(c.inputs), c.steps) for name, c in golden_cases().items()]
    assert [each[0] for each in sorted(set(defined) ^ set(recorded))] == [], "run `nox -s fixtures`"
    assert len(defined) == len(recorded), "two cases share an id"


@pytest.mark.parametrize("name", golden_cases())
def test_the_reference_gives_what_each_release_gave(name):
    case = golden_cases()[name]
    for release in map(release_of, RECORDED_RELEASES):
        recorded = case.recorded_for(release)
        if "refused" in recorded:
            with pytest.raises(InputError):
                run_reference(release, probe_named(case.probe), case.inputs)
        else:
            seen = run_reference(release, probe_named(case.probe), case.inputs)
            assert not [f"{release}: {each}" for each in Comparison(recorded, seen, case.within).differences]


def test_ledger_entries_name_real_probes_and_releases():
    assert all(probe_named(entry.probe) and entry.releases for entry in ledger().values())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[accept]]\nrule = 'split.gain'", "must hold only"),
        ("[accept]\nrule = 'split.gain'\nreason = 'x'", "must hold only"),
        ("[[acept]]\nrule = 'split.gain'\nreason = 'x'", "must hold only"),
        ("[[accept]]\nrule = 'split.gain'\nreason = 'x'\nrelease = 3.2", "must hold only"),
        ("[[accept]]\nrule = 'split.gian'\nreason = 'x'", "did you mean split.gain"),
        ("accept: []", "cannot be read"),
    ],
)
def test_a_bad_file_of_accepted_discrepancies(tmp_path, text, words):
    (path := tmp_path / "accepted.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_accepted(path)

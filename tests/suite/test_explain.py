from conformance.cli import main
from conformance.rules import catalogue


def test_a_rule_comes_with_its_formula_and_known_discrepancies(capsys):
    assert main(["explain", "split.gain"]) == 0
    text = capsys.readouterr().out
    assert "S_L + S_R" in text
    assert "gain-omits-l1 (defect; 3.0.0 to 3.3.0)" in text


def test_a_ledger_entry_leads_to_its_rule(capsys):
    assert main(["explain", "gain-omits-l1"]) == 0
    assert capsys.readouterr().out.startswith("split.gain:")


def test_the_rule_of_an_undecided_audit_is_explained(capsys):
    assert main(["explain", "audit.complete"]) == 0
    assert "undecided" in capsys.readouterr().out


def test_without_a_rule_all_are_listed(capsys):
    assert main(["explain"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(catalogue())


def test_a_misspelt_rule_gets_a_hint(capsys):
    assert main(["explain", "split.gian"]) == 2
    assert "did you mean split.gain" in capsys.readouterr().err

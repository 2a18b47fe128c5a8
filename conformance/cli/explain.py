"""`xgbconform explain`."""

import argparse
import textwrap
from typing import Any


def add_command(commands: Any) -> None:
    summary = "print a rule and its known discrepancies, or list the rules"
    parser = commands.add_parser("explain", help=summary, description=summary)
    parser.add_argument("rule", nargs="?", metavar="RULE", help="the id of a rule, a ledger entry or a quirk")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from conformance.ledger import ledger
    from conformance.rules import COMPLETE, SPEED, catalogue, rule_named

    if options.rule is None:
        width = max(map(len, catalogue()))
        print("\n".join(f"{rule.id:{width}}  {rule.title}" for rule in catalogue().values()))
        return 0
    named = [each for each in ledger().values() if options.rule in (each.id, each.quirk and each.quirk.id)]
    of_runs = {each.id: each for each in (COMPLETE, SPEED)}
    rule = of_runs.get(options.rule) or rule_named(named[0].rule if named else options.rule)
    paragraphs = [f"{rule.id}: {rule.title}", textwrap.fill(rule.statement, 100)]
    paragraphs += [textwrap.indent(rule.formula.strip(), "    "), rule.source and f"Source: {rule.source}"]
    for entry in named or [each for each in ledger().values() if each.rule == rule.id]:
        body = textwrap.indent(textwrap.fill(f"{entry.summary} {entry.upstream or ''}", 96), "    ")
        paragraphs.append(f"{entry.id} ({entry.kind}; {entry.span})\n{body}")
    print("\n\n".join(filter(None, paragraphs)))
    return 0

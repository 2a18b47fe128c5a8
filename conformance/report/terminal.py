"""The short summary that a command prints."""

from rich.console import Console
from rich.text import Text

from conformance.report.wording import counted, described, printable, sides, tallies, unchecked, verdict_word
from conformance.results import Results

_STYLES = {"conforms": "bold green", "differs": "bold red", "undecided": "bold yellow"}
_MOST_ITEMS = 5


def print_summary(results: Results) -> None:
    console = Console(soft_wrap=True)
    verdict = Text(verdict_word(results) + ". ", _STYLES[results.verdict])
    console.print(Text.assemble(verdict, printable(results.headline)))
    for line in _lines(results):
        console.print(Text(printable(line)))


def _lines(results: Results) -> list[str]:
    lines = [
        f"  {subject}: " + ", ".join(f"{outcome} {count}" for outcome, count in tally.items() if count)
        for subject, tally in tallies(results).items()
        if results.command == "check"
    ]
    lines += [f"  {subject.name}: {note}" for subject in results.subjects for note in subject.notes]
    new = [described(finding, sides(results)) for finding in results.findings if not finding.known]
    lines += _section("Differences" if results.command == "diff" else "New", new)
    if results.command != "check":  # a check meets most of the ledger, which is no news
        lines += _section("Known", [[f"{f.known}: {f.summary}"] for f in results.findings if f.known])
    causes = [[f"{cause.quirk or 'unexplained'}: {cause.summary}"] for cause in results.causes]
    gaps = [
        [f"{rules[0] if len(rules) == 1 else counted(len(rules), 'rule')} ({subject}, {outcome}): {reason}"]
        for (subject, outcome, reason), rules in unchecked(results).items()
    ]
    ratios = [
        f"  {each.work}, {each.rows:,} rows: {each.ratio:.2f} × {each.against}" for each in results.benchmarks
    ]
    return lines + _section("Causes", causes) + _section("No answer", gaps) + ratios


def _section(title: str, items: list[list[str]]) -> list[str]:
    lines = [f"{title}:"] if items else []
    for first, *rest in items[:_MOST_ITEMS]:
        lines += [f"  {first}", *(f"    {line}" for line in rest)]
    if len(items) > _MOST_ITEMS:
        lines.append(f"  … and {len(items) - _MOST_ITEMS:,} more in the report")
    return lines

"""`junit.xml`: a suite for each subject, a case for each rule, and one case for the verdict."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.report.wording import described, printable, sides
from conformance.results import Results

# Only agreement is a pass. What is neither a pass nor a failure is "skipped", with its reason.
_TAGS = {
    **dict.fromkeys(("agrees", "conforms")),
    **dict.fromkeys(("new discrepancy", "differs"), "failure"),
    **dict.fromkeys(("crashed", "undecided"), "error"),
    **dict.fromkeys(("known discrepancy", "refused", "not checked"), "skipped"),
}


def junit_xml(results: Results) -> str:
    root = Element("testsuites", name=f"xgbconform {results.command}")
    suites = {"": SubElement(root, "testsuite", name="verdict")}
    _add_case(suites[""], results.command, results.verdict, results.headline, [], 0.0)
    evidence: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for finding in results.findings:
        evidence[finding.rule, finding.subject] += described(finding, sides(results))
    for check in results.checks:
        if check.subject not in suites:
            suites[check.subject] = SubElement(root, "testsuite", name=printable(check.subject))
        lines = evidence[check.rule, check.subject] + evidence[check.rule, None]
        reason = check.detail or next(iter(lines), "")
        _add_case(suites[check.subject], check.rule, check.outcome, reason, lines, check.seconds)
    for group in (root, *root):
        totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        group.attrib |= {total: str(len(group.findall(f".//{tag}"))) for total, tag in totals.items()}
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _add_case(suite: Element, name: str, outcome: str, reason: str, lines: list[str], seconds: float) -> None:
    case = SubElement(
        suite, "testcase", classname=suite.attrib["name"], name=printable(name), time=f"{seconds:.3f}"
    )
    if tag := _TAGS[outcome]:
        SubElement(case, tag, message=printable(f"{outcome}: {reason}")).text = printable("\n".join(lines))

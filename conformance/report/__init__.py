"""Every view of a run's results. Each is rendered from what `results.json` holds, and nothing else."""

from contextlib import ExitStack
from pathlib import Path

from conformance.outputs import replacing
from conformance.report.document import from_json, read_results, to_json
from conformance.report.junit import junit_xml
from conformance.report.pages import html_page, markdown_summary
from conformance.report.terminal import print_summary
from conformance.report.trees import drawn_tree
from conformance.results import Results

__all__ = ["REPORT_FILES", "drawn_tree", "print_summary", "read_results", "write_reports"]

_RENDERERS = {"index.html": html_page, "junit.xml": junit_xml, "summary.md": markdown_summary}
REPORT_FILES = ("results.json", *_RENDERERS)


def write_reports(results: Results, out: Path) -> None:
    """Write `REPORT_FILES` into the folder `out`. None is replaced until all are complete."""
    document = to_json(results)
    stored = from_json(document)
    texts = {"results.json": document} | {name: render(stored) for name, render in _RENDERERS.items()}
    with ExitStack() as files:
        for name, text in texts.items():
            files.enter_context(replacing(Path(out, name))).write_text(text, "utf-8", "backslashreplace")

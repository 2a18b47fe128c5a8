"""The commands and programs in the README and the manual, run on the `penguins` fixture's files."""

import re
import shlex
from pathlib import Path

import pytest

from conformance.cli import make_parser

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*languages):
    for page in PAGES:
        for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
            if language in languages:
                yield page.name, text.replace("\\\n", " ")


COMMANDS = sorted(
    {found for _, text in blocks("sh", "yaml") for found in re.findall(r"xgbconform ([a-z]+\b.*)", text)}
)
PROGRAMS = [
    pytest.param(text, id=page) for page, text in blocks("python") if re.search("^import ", text, re.M)
]
SESSIONS = {
    name
    for _, text in blocks("sh")
    for names in re.findall(r"nox -s((?: [a-z]+)+)", text)
    for name in names.split()
}


def test_the_manual_shows_every_command():
    assert {line.split()[0] for line in COMMANDS} == {"check", "audit", "score", "diff", "explain"}


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_works(line, cli, penguins):
    """A whole `check` takes minutes and has tests of its own, so only its options are tried here."""
    words = shlex.split(line, comments=True)
    make_parser().parse_args(words)
    if words[0] != "check":
        penguins.X.head().to_csv("new.csv", index=False)
        done = cli(" ".join(words))
        assert done.status in ((0, 1) if words[0] == "diff" else (0,)), done.out + done.err


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_runs(program, penguins, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    exec(program, dict(vars(penguins)))


def test_the_nox_sessions_exist():
    assert set(re.findall(r"^def (\w+)\(session", (ROOT / "noxfile.py").read_text(), re.M)) >= SESSIONS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"]\((?!https?:)([\w./-]+\.\w+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""Every task of the project. Arguments after `--` go to the command that a session runs."""

import shutil
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["report"]
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"

ROOT = Path(__file__).parent
RELEASES = ["3.0.5", "3.1.3", "3.2.0", "3.3.0", "3.4.1"]  # the last of each line


@nox.session
def report(session: nox.Session) -> None:
    """Check the newest xgboost, and write reports/index.html."""
    session.install("-e", ".")
    session.run("xgbconform", "check", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """The tool's own tests."""
    session.install("-e", ".[test,xgboost,treelite,onnx]")
    session.run("pytest", *(session.posargs or ["--numprocesses=auto"]))


@nox.session
def gate(session: nox.Session) -> None:
    """The ci profile on one release: the newest, or `-- --release X.Y.Z`."""
    session.install("-e", ".")
    session.run("xgbconform", "check", "--profile=ci", *session.posargs)


@nox.session
def matrix(session: nox.Session) -> None:
    """The ci profile on every line of releases. A stale generated page fails; `-- --update` rewrites it."""
    session.install("-e", ".")
    others = [argument for argument in session.posargs if argument != "--update"]
    session.run("xgbconform", "check", "--profile=ci", "--release", *RELEASES, *others)
    check = [] if "--update" in session.posargs else ["--check"]
    session.run("python", "-m", "conformance.pages", "--results=reports/results.json", *check)


@nox.session
def sweep(session: nox.Session) -> None:
    """Replay random configurations: `-- --count 2000 --release 3.4.1`; by default 200 on every line."""
    session.install("-e", ".")
    releases = [] if "--release" in session.posargs else ["--release", *RELEASES]
    session.run("python", "-m", "conformance.sweep", *releases, *session.posargs)


@nox.session
def fixtures(session: nox.Session) -> None:
    """Record the golden cases from real releases: all, or `-- AREA ...`."""
    session.install("-e", ".")
    session.run("python", "-m", "conformance.golden", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Time the reference and the audit beside xgboost."""
    session.install("-e", ".[test,xgboost]")
    session.run("pytest", "conformance/benchmarks", *session.posargs, env={"OMP_NUM_THREADS": "1"})


@nox.session
def mutants(session: nox.Session) -> None:
    """Planted faults: `-- parameters`, `-- reference --sample 300`, or both."""
    session.install("-e", ".[test,xgboost,mutants]")
    session.run("python", "-m", "conformance.faults", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Style and formatting."""
    session.install("ruff")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Static types."""
    session.install("-e", ".[test,mutants]", "mypy")
    session.run("mypy")


@nox.session(reuse_venv=False)
@nox.parametrize("source", ["wheel", "sdist", "git"])
def install(session: nox.Session, source: str) -> None:
    """Install from a wheel, a source archive or the last commit, and run `check` outside the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        if source == "git":
            session.install(f"git+{ROOT.as_uri()}")
        else:
            session.install("build")
            session.run("python", "-m", "build", f"--{source}", "--outdir", f"{folder}/dist", silent=True)
            session.install(*map(str, Path(folder, "dist").iterdir()))
            shutil.rmtree(Path(folder, "dist"))
        installed = _files(Path(session.virtualenv.location))
        with session.chdir(folder):
            session.run("xgbconform", "check", "--out=out", *session.posargs)
        written = {path.relative_to(folder).parts[0] for path in Path(folder).rglob("*")}
        if written != {"out"} or _files(Path(session.virtualenv.location)) != installed:
            session.error("check wrote outside --out and its cache")


def _files(folder: Path) -> set[Path]:
    return {path for path in folder.rglob("*") if "__pycache__" not in path.parts}

"""A cached virtual environment for each release of xgboost."""

import os
import re
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from conformance.locations import CACHE
from refimpl.errors import InputError

DISTRIBUTION = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"  # the small wheel, where it exists
# 3.1 does not recognise the frames of pandas 3, and 3.0 cannot save an estimator under scikit-learn 1.8.
COMPANIONS = ("pandas>=2.2,<3", "scikit-learn>=1.6,<1.8")
PYTHON = ">=3.12"  # what the newest releases need; older ones fall back on this interpreter


def is_version(text: str) -> bool:
    return bool(re.fullmatch(r"\d+\.\d+\.\d+(rc\d+)?", text))


def interpreter_for(release: str) -> str:
    """The Python of an environment that holds `release`, made on first use."""
    home = CACHE / "environments" / release
    python, complete = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python"), home / "complete"
    home.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{home}.lock"):
        if not (complete.exists() and python.exists()):
            print(f"Installing xgboost {release} in {home}", file=sys.stderr)
            _install(release, home)
            complete.touch()
    return str(python)


def _install(release: str, home: Path) -> None:
    found = _uv("python", "find", "--no-project", "--system", PYTHON)
    base = sys.executable if sys.version_info >= (3, 12) or found.returncode else found.stdout.strip()
    done = _uv("venv", "--clear", "--no-project", "--python", base, str(home))
    if not done.returncode:
        packages = [f"{DISTRIBUTION}=={release}", *COMPANIONS]
        done = _uv("pip", "install", "--only-binary=:all:", "-p", str(home), *packages)
    if done.returncode:
        reason = " ".join(re.sub(r"[^ -~]", " ", done.stderr).split())
        if needed := re.search(r"does not satisfy Python>=(\d+\.\d+)", reason):
            raise InputError(
                f"xgboost {release} needs Python {needed[1]} or newer, and none was found. Install one "
                f"(`pyenv install {needed[1]}`, or python={needed[1]} from conda-forge) and put it on PATH."
            )
        raise InputError(f"xgboost {release} could not be installed: {reason}")


def _uv(*arguments: str) -> subprocess.CompletedProcess[str]:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, sorted(pyenv.glob("versions/*/bin")))])
    settings = {"PATH": path, "UV_PYTHON_DOWNLOADS": "never", "UV_CACHE_DIR": str(CACHE / "downloads")}
    command = [find_uv_bin(), *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | settings, cwd=CACHE)

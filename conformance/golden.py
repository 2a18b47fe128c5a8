"""Golden cases: what real releases were seen to give. `python -m conformance.golden` records them again."""

import argparse
import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import conformance.cases
from conformance.cases import Case
from conformance.compare import Within, is_model, steps_of_largest
from conformance.locations import FIXTURES
from conformance.outputs import replacing
from conformance.probes import probe_name
from conformance.results import Json
from conformance.subjects import Refused, Subject, open_xgboost
from conformance.subjects.worker import dumps, loads
from refimpl.releases import Release, release_of

RECORDED_RELEASES = ("3.0.0", "3.0.5", "3.1.0", "3.1.3", "3.2.0", "3.3.0", "3.4.0", "3.4.1")
AREAS = [module.name for module in pkgutil.iter_modules(conformance.cases.__path__)]


@dataclass
class Golden:
    """fixtures/schemas/golden.json describes the fields."""

    id: str
    rule: str
    probe: str
    inputs: Json
    steps: float
    observations: list[Json]

    @property
    def within(self) -> Within:
        return steps_of_largest(self.steps) if self.steps else None

    def recorded_for(self, release: Release) -> Json | None:
        """What `release` gave or, failing that, the latest recorded release with the same quirks."""
        recorded = {name for each in self.observations for name in each["releases"]}
        alike = [name for name in RECORDED_RELEASES if release_of(name).quirks == release.quirks]
        for name in [str(release), *reversed(alike)]:
            if name in recorded:
                return {each["name"]: each["value"] for each in self.observations if name in each["releases"]}
        return None


@cache
def golden_cases() -> dict[str, Golden]:
    """By "area/id"."""
    files = sorted((FIXTURES / "golden").glob("*.json"))
    return {
        f"{path.stem}/{case['id']}": Golden(**case) for path in files for case in loads(path.read_bytes())
    }


def _recorded(case: Case, subjects: Sequence[Subject]) -> Json:
    """An observation that several releases share is stored once."""
    shared: dict[str, Json] = {}
    for subject in subjects:
        try:
            seen = subject.run(case.probe, **case.inputs)
        except Refused as error:
            seen = {"refused": str(error).partition(":")[0]}  # the rest holds times and paths
        for name, value in seen.items():
            content = loads(value)["learner"] if is_model(name, value) else value  # without its version
            entry = shared.setdefault(dumps([name, content]), {"name": name, "releases": [], "value": value})
            entry["releases"].append(str(subject.release))
    return vars(case) | {"probe": probe_name(case.probe), "observations": list(shared.values())}


def defined_cases(area: str) -> list[Case]:
    return list(importlib.import_module(f"conformance.cases.{area}").cases())


def record(area: str, subjects: Sequence[Subject]) -> None:
    lines = ",\n".join(dumps(_recorded(case, subjects)) for case in defined_cases(area))
    with replacing(FIXTURES / "golden" / f"{area}.json") as path:
        path.write_text(f"[\n{lines}\n]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Record the golden cases from real releases of xgboost.")
    parser.add_argument("areas", nargs="*", default=AREAS, help=f"of {', '.join(AREAS)} (default: all)")
    chosen = parser.parse_args().areas
    subjects = [open_xgboost(release) for release in RECORDED_RELEASES]
    for area in chosen:
        record(area, subjects)


if __name__ == "__main__":
    main()

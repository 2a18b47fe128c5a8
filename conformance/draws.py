"""Some random draws are left to the C++ standard library. The reference follows libstdc++ from GCC 11 on."""

from functools import cache
from typing import Any

from conformance.probes import build
from conformance.subjects import Subject
from conformance.subjects.reference import run_reference

FIRST_MODELLED_GCC = 11


def depends_on_cpp_library(inputs: Any) -> bool:
    """Whether any parameters within a probe's `inputs` ask for a draw that the C++ standard leaves open."""
    if not isinstance(inputs, dict):
        return False
    return (
        any(float(inputs.get(f"colsample_by{part}", 1)) < 1 for part in ("tree", "level", "node"))
        or (float(inputs.get("subsample", 1)) < 1 and inputs.get("tree_method") == "exact")
        or any(inputs.get(name) for name in ("rate_drop", "skip_drop", "one_drop"))
        or inputs.get("feature_selector") == "shuffle"
        or inputs.get("lambdarank_pair_method") == "mean"
        or any(map(depends_on_cpp_library, inputs.values()))
    )


@cache
def draws_as_modelled(subject: Subject) -> bool:
    """A build by a recent GCC has no excuse: if it draws differently, that is a discrepancy."""
    built = subject.environment["build"]
    if "CLANG_VERSION" not in built and built.get("GCC_VERSION", [0])[0] >= FIRST_MODELLED_GCC:
        return True
    return subject.run(build.shuffled_columns) == run_reference(subject.release, build.shuffled_columns, {})

"""The reference, dressed as the xgboost module of one release so that it runs the same probes."""

import functools
import inspect
from typing import Any

import refimpl
from conformance.probes import Probe
from conformance.subjects.worker import dumps, loads
from refimpl.errors import NotModelledError
from refimpl.releases import Release, release_of


class Library:
    # As a subject: the part of xgboost's interface that it lacks.
    UNSUPPORTED = (AttributeError, NotModelledError)

    def __init__(self, release: str | Release) -> None:
        self._release = release_of(release)
        self.__name__, self.__version__ = "reference", str(self._release)

    def __getattr__(self, name: str) -> Any:
        if not hasattr(refimpl, name):
            raise AttributeError(f"the reference has no {name}")
        member = getattr(refimpl, name)
        bound = callable(member) and _takes_release(member)
        return functools.partial(member, release=self._release) if bound else member


@functools.cache
def _takes_release(member: Any) -> bool:
    return "release" in inspect.signature(member).parameters


def run_reference(release: Release, probe: Probe, inputs: dict[str, Any]) -> dict[str, Any]:
    """Runs here, with inputs and observations passed through the protocol's encoding as a subject's are."""
    return loads(dumps(probe(Library(release), **loads(dumps(inputs)))))

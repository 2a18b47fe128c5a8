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
    UNSUPPORTED = (
        AttributeError,
        NotModelledError,
    )  # as a subject: the part of xgboost's interface that it lacks

    def __init__(self, release: str | Release) -> None:
        self._release = release_of(release)
        self.__name__, self.__version__ = "reference", str(self._release)

    def __getattr__(self, name: str) -> Any:
        if not hasattr(refimpl, name):
            raise AttributeError(f"the reference has no {name}")
        member = getattr(refimpl, name)
        return functools.partial(member, release=self._release) if _takes_release(member) else member


@functools.cache
def _takes_release(member: Any) -> bool:
    return callable(member) and "release" in inspect.signature(member).parameters


def run_reference(release: Release, probe: Probe, inputs: dict[str, Any]) -> dict[str, Any]:
    """Runs here, with inputs and observations passed through the protocol's encoding as a subject's are."""
    return loads(dumps(probe(Library(release), **loads(dumps(inputs)))))

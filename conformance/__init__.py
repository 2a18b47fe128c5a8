"""The conformance suite, and the audit, scoring and upgrade comparison of users' own models."""

from importlib import import_module
from typing import Any

_HOMES = {"audit": "audits", "score": "scores", "diff": "upgrades"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line and a subject's worker start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"conformance.user_models.{_HOMES[name]}"), name)

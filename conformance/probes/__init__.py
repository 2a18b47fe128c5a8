"""A probe is a plain function `probe(xgb, **inputs) -> observations`, which runs beside the subject.

It may use NumPy, the standard library, and functions and constants from any file in this folder. Anything
else (SciPy, pandas, scikit-learn) is imported inside the function that needs it.
"""

import ast
import importlib
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

Probe = Callable[..., dict[str, Any]]


def probe_name(probe: Probe) -> str:
    """Such as "trees.train"."""
    return f"{probe.__module__.removeprefix(__name__ + '.')}.{probe.__name__}"


def probe_named(name: str) -> Probe:
    module, function = name.split(".")
    return getattr(importlib.import_module(f"{__name__}.{module}"), function)


@cache
def probe_source(probe: Probe) -> str:
    """A program that defines `probe` and all that it uses, and imports nothing of this project."""
    pieces: dict[tuple[str, str], str] = {}

    def include(module: str, name: str) -> None:
        text, definitions = _definitions(module)
        if name not in definitions or (module, name) in pieces:
            return None
        node = definitions[name]
        pieces[module, name] = ""
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith(__name__):
            return include(str(node.module), name)
        for used in ast.walk(node):
            if isinstance(used, ast.Name):
                include(module, used.id)
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        del pieces[module, name]  # so that it comes after what it uses
        pieces[module, name] = "\n".join(text[first - 1 : node.end_lineno])
        return None

    include(probe.__module__, probe.__name__)
    unique = [piece for piece in dict.fromkeys(pieces.values()) if piece]
    imports = [piece for piece in unique if piece.startswith(("import ", "from "))]
    rest = [piece for piece in unique if piece not in imports]
    return "\n\n\n".join(["\n".join(sorted(imports)), *rest]).strip() + "\n"


@cache
def _definitions(module: str) -> tuple[list[str], dict[str, ast.stmt]]:
    """A module's lines, and the top-level statement that binds each name."""
    source = inspect.getsource(importlib.import_module(module))
    definitions: dict[str, ast.stmt] = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            definitions[node.name] = node
        elif isinstance(node, ast.Import | ast.ImportFrom):
            definitions |= {(alias.asname or alias.name).split(".")[0]: node for alias in node.names}
        elif isinstance(node, ast.Assign):
            names = (each for target in node.targets for each in ast.walk(target))
            definitions |= {each.id: node for each in names if isinstance(each, ast.Name)}
    return source.split("\n"), definitions

"""The mutants of the reference: every change that mutmut's operators make to its source.

mutmut's own traversal leaves out decorated functions and module constants, which hold much of the arithmetic.
"""

import difflib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

# Types, imports and the wording of errors compute nothing.
LEFT_ALONE = (cst.Annotation, cst.Decorator, cst.Import, cst.ImportFrom, cst.Raise)


@dataclass
class Mutant:
    name: str  # FILE:FUNCTION:NUMBER, which lasts until that function changes
    file: str
    statement: range  # the lines of the statement that is changed
    function: range  # and of the function around it, if any
    module: cst.Module
    original: cst.CSTNode
    replacement: cst.CSTNode

    def is_under(self, name: str) -> bool:
        return f"{self.name}:".startswith(f"{name}:")

    def source(self) -> str:
        return self.module.code_for_node(self.module.deep_replace(self.original, self.replacement))

    def change(self) -> str:
        lines = difflib.unified_diff(self.module.code.splitlines(), self.source().splitlines(), n=0)
        return "\n".join(f"  {line[0]} {line[1:].strip()}" for line in list(lines)[3:])


class _Finder(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, file: str, module: cst.Module) -> None:
        self.file, self.module = file, module
        self.path: list[cst.CSTNode] = []
        self.counts: Counter[str] = Counter()
        self.mutants: list[Mutant] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        self.path.append(node)
        is_prose = isinstance(node, cst.SimpleString) and " " in node.value.strip("\"' ")
        if is_prose or isinstance(node, LEFT_ALONE):
            return False
        for kind, _, operator in mutation_operators:
            for replacement in operator(node) if isinstance(node, kind) else ():
                self._add(node, replacement)
        return True

    def on_leave(self, original_node: cst.CSTNode) -> None:
        self.path.pop()

    def _add(self, node: cst.CSTNode, replacement: cst.CSTNode) -> None:
        scopes = [each for each in self.path if isinstance(each, cst.ClassDef | cst.FunctionDef)]
        scope = ".".join(each.name.value for each in scopes)
        self.counts[scope] += 1
        name = f"{self.file}:{scope}:{self.counts[scope]}"
        lines = self._lines(cst.BaseStatement), self._lines(cst.FunctionDef)
        self.mutants.append(Mutant(name, self.file, *lines, self.module, node, replacement))

    def _lines(self, kind: type) -> range:
        """Those of the innermost node of `kind` on the way here."""
        for node in reversed(self.path):
            if isinstance(node, kind):
                place = self.get_metadata(PositionProvider, node)
                return range(place.start.line, place.end.line + 1)
        return range(0)


def mutants_of(root: Path, package: str) -> list[Mutant]:
    mutants = []
    for path in sorted((root / package).rglob("*.py")):
        parsed = MetadataWrapper(cst.parse_module(path.read_text("utf-8")), unsafe_skip_copy=True)
        finder = _Finder(path.relative_to(root).as_posix(), parsed.module)
        parsed.visit(finder)
        mutants += finder.mutants
    return mutants

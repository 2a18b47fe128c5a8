"""Where each node of a drawn tree goes."""

from dataclasses import dataclass

from conformance.results import Finding, Json

BOX_WIDTH, BOX_HEIGHT = 136, 50
_COLUMN, _ROW, _MARGIN = 144, 84, 12
_MOST_LEVELS = 40


@dataclass
class Box:
    node: Json
    column: float
    level: int
    parent: "Box | None" = None
    branch: str = ""  # the answer to the parent's condition that leads here

    @property
    def x(self) -> int:
        """Of the centre."""
        return round((self.column + 0.5) * _COLUMN)

    @property
    def y(self) -> int:
        """Of the top."""
        return _MARGIN + self.level * _ROW


@dataclass
class Layout:
    boxes: list[Box]
    width: int
    height: int


def lay_out(nodes: list[Json]) -> Layout:
    """Children sit under their parent, and are pushed aside only to keep apart and within the width."""
    levels = _levels(nodes)
    abreast = max(map(len, levels))
    columns = max(abreast, min(len(levels), 3))
    levels[0][0].column = (columns - 1) / 2
    for depth, level in enumerate(levels[1:], start=1):
        spread = max(0.5, abreast / 2 ** (depth + 1))
        lowest = 0.0
        for place, box in enumerate(level):
            assert box.parent
            wanted = box.parent.column + (spread if place % 2 else -spread)
            box.column = min(max(wanted, lowest), columns - (len(level) - place))
            lowest = box.column + 1
    boxes = [box for level in levels for box in level]
    return Layout(boxes, columns * _COLUMN, boxes[-1].y + BOX_HEIGHT + _MARGIN)


def marked_node(finding: Finding) -> int | None:
    """The node that the finding names, or else the first one that is drawn differently."""
    if finding.node is not None or not (finding.expected_tree and finding.observed_tree):
        return finding.node
    pairs = zip(finding.expected_tree, finding.observed_tree, strict=False)
    return next((observed["id"] for expected, observed in pairs if expected != observed), None)


def _levels(nodes: list[Json]) -> list[list[Box]]:
    unplaced = {node["id"]: node for node in nodes[1:]}
    levels = [[Box(nodes[0], 0, 0)]]
    while len(levels) < _MOST_LEVELS:
        children = [
            Box(unplaced.pop(box.node[side]), 0, len(levels), box, _branch(box.node, side))
            for box in levels[-1]
            for side in ("left", "right")
            if box.node.get(side) in unplaced
        ]
        if not children:
            break
        levels.append(children)
    return levels


def _branch(parent: Json, side: str) -> str:
    answer = "yes" if side == "left" else "no"
    return answer + (", missing" if parent.get("default_left") == (side == "left") else "")

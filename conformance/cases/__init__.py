"""The inputs of the golden cases. Each module here is an area, and has `def cases() -> Iterable[Case]`."""

from dataclasses import dataclass

from conformance.probes import Probe
from conformance.results import Json


@dataclass
class Case:
    id: str  # unique within the area
    rule: str
    probe: Probe
    inputs: Json
    steps: float = 0  # float32 steps of each array's largest value; only where exp, log or tanh is involved

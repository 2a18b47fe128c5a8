"""Short names for the two precisions that every formula states."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
f32: Any = np.float32
f64: Any = np.float64

EPSILON = f32(1e-6)

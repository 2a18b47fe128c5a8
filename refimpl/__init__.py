"""An independent NumPy reference of xgboost 3.x, with xgboost's native API."""

from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError

__all__ = ["DMatrix", "InputError", "NotModelledError"]

"""An independent NumPy reference of xgboost 3.x, with xgboost's native API."""

from refimpl.booster import Booster, load_model
from refimpl.data import DMatrix
from refimpl.errors import InputError, NotModelledError
from refimpl.training import cv, train

__all__ = ["Booster", "DMatrix", "InputError", "NotModelledError", "cv", "load_model", "train"]

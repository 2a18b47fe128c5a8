"""The one error that bad input raises."""


class InputError(ValueError):
    """Data, parameters or a model that cannot be used. The message names the field."""


class NotModelledError(InputError):
    """Input that xgboost may accept, but for which the reference has no answer."""

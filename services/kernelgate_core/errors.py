"""Failures that the user can put right. Their messages are shown as they are."""


class InputError(ValueError):
    """An image, table, data set, option or model file cannot be used; the message says why."""


class LimitError(InputError):
    """An input is past a stated limit."""

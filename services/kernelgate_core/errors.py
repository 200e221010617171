"""Failures that the user can put right. Their messages are shown as they are."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An image, table, data set, option or model file cannot be used; the message says why."""


class LimitError(InputError):
    """An input is past a stated limit."""


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Start the message of any such failure with the file that it is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error

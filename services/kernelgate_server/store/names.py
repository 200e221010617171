"""Names that callers give. They become parts of keys, so none may hold a path."""

import re

from kernelgate.errors import InputError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_VERSION = re.compile(r"[1-9][0-9]{0,8}")


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def checked(name: str, what: str = "model name") -> str:
    if not is_name(name):
        raise InputError(
            f"{name[:80]!r} is not a valid {what}; use up to 64 letters, digits, '-', '_' and '.', "
            "starting with a letter or digit."
        )
    return name


def parse(reference: str) -> tuple[str, int | None]:
    """The parts of `NAME` or `NAME@VERSION`."""
    name, at, version = reference.partition("@")
    if at and not _VERSION.fullmatch(version):
        raise InputError(f"{reference[:80]!r} names no version; write NAME@VERSION with a number from 1.")
    return checked(name), int(version) if at else None

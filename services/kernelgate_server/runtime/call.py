"""The call being served, which logs and further hops can see."""

import math
from contextvars import ContextVar
from typing import NamedTuple

REQUEST_ID_KEY = "x-request-id"


class Call(NamedTuple):
    deadline: float = math.inf  # on the clock of time.monotonic()
    request_id: str = ""


current_call: ContextVar[Call] = ContextVar("call", default=Call())  # noqa: B039 (a tuple is immutable)

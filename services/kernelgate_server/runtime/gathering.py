"""gRPC hands calls over one at a time, so a quick model would never see two. In a crowd, let them gather."""

import asyncio
import time
from collections.abc import Sized

_LARGEST_CROWD = 12  # more gains nothing
_SILENCE_SECONDS = 1e-3  # gathering ends when no request has come for this long
_RECOUNT_REQUESTS = 128  # so a lone caller waits in under 1% of its calls


class Crowd:
    """How many callers one model has at a time. A batch waits for that many, and now and then for more, to recount."""

    def __init__(self) -> None:
        self._size, self._uncounted = 1, 0

    async def gather(self, waiting: Sized) -> None:
        recount = self._uncounted >= _RECOUNT_REQUESTS
        wanted = _LARGEST_CROWD if recount else self._size
        seen, since = len(waiting), time.monotonic()
        while 0 < seen < wanted and time.monotonic() - since < _SILENCE_SECONDS:
            await asyncio.sleep(0)  # a timer is too coarse
            if len(waiting) != seen:
                seen, since = len(waiting), time.monotonic()
        self._uncounted = seen if recount else self._uncounted + seen
        if seen < self._size:
            self._size = max(1, self._size - 1)
        elif recount:
            self._size = min(seen, _LARGEST_CROWD)

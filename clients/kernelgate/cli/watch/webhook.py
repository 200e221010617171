"""Posting events to the user's URL, on a thread, so that a slow receiver never holds up the video."""

import queue
import threading
import uuid
from typing import Self
from urllib.parse import unquote

import urllib3

from kernelgate.cli.terminal import counted, warn
from kernelgate.errors import InputError, UnavailableError
from kernelgate.video.decoding import redacted

MAX_WAITING_EVENTS = 10_000
_FLUSH_SECONDS = 30

# About two minutes of tries. The idempotency key lets a receiver tell a repeat from a new event.
_RETRY = urllib3.Retry(
    total=12,
    backoff_factor=0.25,
    backoff_max=15,
    allowed_methods=None,
    status_forcelist=(408, 429, *range(500, 600)),
    redirect=False,
)


class Webhook:
    def __init__(self, url: str) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise InputError("--on-event takes an http:// or https:// URL.")
        self._url, self._events = url, queue.Queue[str | None](MAX_WAITING_EVENTS)
        self._posted = self._delivered = 0
        self._sender = threading.Thread(target=self._send_all, daemon=True)

    def post(self, body: str) -> None:
        self._posted += 1
        if self._events.qsize() < MAX_WAITING_EVENTS - 1:
            self._events.put(body)

    def _send_all(self) -> None:
        with urllib3.PoolManager(retries=_RETRY, timeout=10) as pool:
            for body in iter(self._events.get, None):
                if failure := self._send(pool, body):
                    warn(f"An event was not delivered to {redacted(self._url)} ({failure}): {body}")
                else:
                    self._delivered += 1

    def _send(self, pool: urllib3.PoolManager, body: str) -> str:
        headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
        try:
            if login := urllib3.util.parse_url(self._url).auth:
                headers |= urllib3.make_headers(basic_auth=unquote(login))
            status = pool.request("POST", self._url, body=body.encode(), headers=headers, redirect=False).status
        except urllib3.exceptions.HTTPError as error:  # its text would quote the URL, which may hold a secret
            return type(getattr(error, "reason", None) or error).__name__
        return "" if status < 300 else f"HTTP {status}"

    def __enter__(self) -> Self:
        self._sender.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._events.put(None)
        self._sender.join(_FLUSH_SECONDS)
        if (lost := self._posted - self._delivered) and kind is None:
            raise UnavailableError(f"{counted(lost, 'event')} could not be delivered to {redacted(self._url)}.")

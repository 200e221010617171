"""Who may call what."""

import hmac
from typing import Literal

from kernelgate.errors import AuthenticationError, RoleError
from kernelgate_server.runtime.settings import Settings, token_list

Role = Literal["predict", "manage", "inner"]


class Guard:
    """Admits the calls of one role. While no token is set for a service, it admits every call."""

    def __init__(self, role: Role, settings: Settings) -> None:
        predict, manage, inner = (
            [token.encode() for token in token_list(secret)]
            for secret in (settings.predict_token, settings.manage_token, settings.inner_token)
        )
        self._known = inner if role == "inner" else predict + manage
        self._admitted = manage if role == "manage" else self._known

    def check(self, authorization: str) -> None:
        if not self._known:
            return
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not _among(token, self._known):
            raise AuthenticationError("The token is missing or wrong; pass it as KERNELGATE_TOKEN.")
        if not _among(token, self._admitted):
            raise RoleError("This token may only predict; training and changing models need the manage token.")


def _among(token: str, tokens: list[bytes]) -> bool:
    return sum(hmac.compare_digest(token.encode(), known) for known in tokens) > 0

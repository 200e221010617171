"""How every hop is dialled: by the SDK, and by the gateway to the services behind it."""

import json
from typing import Any

import grpc

MAX_MESSAGE_BYTES = 128 << 20  # a 36-megapixel photo fits as raw RGB
CHUNK_BYTES = 1 << 20
KEEPALIVE_MS = 20_000

MESSAGE_OPTIONS = [
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
]

_NOT_SAFE_TO_RETRY = ("RollbackModel", "ImportModel", "ImportSvm")
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [{}],
            "retryPolicy": {
                "maxAttempts": 4,
                "initialBackoff": "0.15s",  # a second in all, which outlasts the waits to resolve and reconnect
                "maxBackoff": "1s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],  # a server that stops cancels calls not begun
            },
        },
        {"name": [{"service": "kernelgate.v1.ModelService", "method": name} for name in _NOT_SAFE_TO_RETRY]},
    ],
}
_OPTIONS = [
    *MESSAGE_OPTIONS,
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
    ("grpc.per_rpc_retry_buffer_size", MAX_MESSAGE_BYTES),  # by default a request over 256 KB is never retried
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 300),
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.use_local_subchannel_pool", 1),  # or a new client inherits an old one's wait to reconnect
]

Metadata = tuple[tuple[str, str], ...]


def open_channel(api: Any, address: str, tls: bool, trusted: bytes | None = None) -> Any:
    """A channel of `grpc` or `grpc.aio` that spreads calls over all the addresses of a name."""
    if tls:
        return api.secure_channel(address, grpc.ssl_channel_credentials(trusted), _OPTIONS)
    return api.insecure_channel(address, _OPTIONS)


def bearer(token: str) -> Metadata:
    return (("authorization", f"Bearer {token}"),) if token else ()

"""A process's life: listen, get ready, serve until told to stop, and drain."""

import asyncio
import multiprocessing
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from kernelgate.channel import KEEPALIVE_MS, MESSAGE_OPTIONS
from kernelgate.errors import InputError, UnavailableError
from kernelgate_server.runtime.intake import FLOW_OPTIONS
from kernelgate_server.runtime.process import settle_memory
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint, handlers, service_of
from kernelgate_server.runtime.settings import Settings, host_and_port

Service = Callable[[Resources], AbstractAsyncContextManager[Sequence[Endpoint]]]
"""Starts a service, gives its endpoints, and stops it."""

LIVENESS = "liveness"  # the health name that is SERVING for as long as the process answers; "" means ready
_SERVING, _NOT_SERVING = health_pb2.HealthCheckResponse.SERVING, health_pb2.HealthCheckResponse.NOT_SERVING

log = structlog.get_logger()


async def serve(service: Service, settings: Settings, *, private_socket: str = "") -> None:
    """With a `private_socket`, serve there alone: no other address, and no metrics."""
    stop, resources = _stop_signal(), Resources(settings)
    status = health.aio.HealthServicer()
    names: list[str] = []

    async def announce(*, ready: bool) -> None:
        resources.ready = ready
        for name in ("", *names):
            await status.set(name, _SERVING if ready else _NOT_SERVING)

    await announce(ready=False)
    await status.set(LIVENESS, _SERVING)
    async with AsyncExitStack() as stack:
        stack.callback(resources.workers.close)
        server = _bound_server(private_socket or settings.address, settings, tls=not private_socket)
        if not private_socket:
            await stack.enter_async_context(_side_ports(settings, status))
        endpoints = await stack.enter_async_context(service(resources))
        names = _register(server, endpoints, status, settings)
        await _persist(resources.models.preload, stop)  # with no models it could answer nothing

        await server.start()
        for connect in filter(None, (endpoint.connect for endpoint in endpoints)):
            await _persist(connect, stop)
        settle_memory()
        await announce(ready=True)
        log.info("ready", listen=private_socket or settings.address, workers=resources.workers.count)
        await stop.wait()

        log.info("draining")
        await announce(ready=False)
        await asyncio.sleep(settings.drain_seconds)
        stopping = asyncio.create_task(server.stop(settings.grace_seconds))
        await asyncio.sleep(0.05)  # callers hear that the connection is going before their streams reconnect
        resources.streams.end_all()
        await stopping
    log.info("stopped")


def _stop_signal() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            loop.add_signal_handler(number, stop.set)
    if parent := multiprocessing.parent_process():

        def orphaned() -> None:
            loop.remove_reader(parent.sentinel)
            stop.set()

        loop.add_reader(parent.sentinel, orphaned)
    return stop


def _bound_server(address: str, settings: Settings, *, tls: bool) -> grpc.aio.Server:
    server = grpc.aio.server(
        options=[
            *MESSAGE_OPTIONS,
            *FLOW_OPTIONS,
            ("grpc.so_reuseport", 0),  # or two servers would silently share a port
            ("grpc.max_connection_age_ms", int(settings.connection_seconds * 1000)),
            ("grpc.keepalive_time_ms", KEEPALIVE_MS),
            ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
        ]
    )
    try:
        if tls and settings.tls_cert and settings.tls_key:
            pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
            server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        else:
            server.add_insecure_port(address)
    except RuntimeError as error:
        causes = "another program has the port" + (", or the certificate is not valid" if settings.tls_cert else "")
        raise InputError(f"Cannot listen on {address}: {causes}, or the address is not this machine's.") from error
    return server


def _register(server: grpc.aio.Server, endpoints: Sequence[Endpoint], status: Any, settings: Settings) -> list[str]:
    names = [service_of(endpoint.contract).full_name for endpoint in endpoints]
    service = "gateway" if settings.service == "all" else settings.service
    for name, endpoint in zip(names, endpoints, strict=True):
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(name, handlers(endpoint, service, settings))]
        )
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    return names


@asynccontextmanager
async def _side_ports(settings: Settings, status: Any) -> AsyncIterator[None]:
    host, port = host_and_port(settings.metrics_address)
    async with AsyncExitStack() as stack:
        try:
            start_http_server(port, addr=host)
        except OSError as error:
            raise InputError(f"Cannot serve metrics on {settings.metrics_address}: {error.strerror}.") from error
        if settings.probe_listen:
            probes = _bound_server(settings.probe_listen, settings, tls=False)
            health_pb2_grpc.add_HealthServicer_to_server(status, probes)
            await probes.start()
            stack.push_async_callback(probes.stop, None)
        yield


async def _persist(step: Callable[[], Awaitable[None]], stop: asyncio.Event) -> None:
    """Try until the store or database that the step needs is there."""
    while not stop.is_set():
        try:
            await step()
            return
        except UnavailableError:
            await asyncio.sleep(1)

"""Running one service, or all six on one machine."""

import asyncio
import multiprocessing
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Any

import structlog
import uvloop

from kernelgate.errors import KernelgateError
from kernelgate.v1 import trainer_pb2
from kernelgate_server.runtime.process import prepare_process
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint
from kernelgate_server.runtime.server import serve
from kernelgate_server.runtime.settings import Settings

_RESTART_SECONDS = 1

log = structlog.get_logger()


def launch(settings: Settings, private_socket: str = "") -> None:
    prepare_process(settings.service, settings.log_level)
    service = _all_six if settings.service == "all" else _service(settings.service)
    uvloop.run(serve(service, settings, private_socket=private_socket))


def _service(name: str) -> Any:
    """Imported by name, so that a process holds only its own service's libraries."""
    return import_module(f"kernelgate_server.{name}.service").start


@asynccontextmanager
async def _all_six(resources: Resources) -> AsyncIterator[list[Endpoint]]:
    """The gateway calls the serving services directly. The trainer has a process, so that it never stalls answers."""
    from kernelgate_server.gateway.peers import Peers, dial

    async with AsyncExitStack() as stack:
        socket = await stack.enter_async_context(_own_trainer(resources.settings))
        serving = {}
        for name in ("features", "classifier", "segmenter", "anomaly"):
            [endpoint] = await stack.enter_async_context(_service(name)(resources))
            serving[name] = endpoint.servicer
        peers = Peers(trainer=dial(stack, trainer_pb2, socket, resources.settings, own_child=True), **serving)
        yield await stack.enter_async_context(_service("gateway")(resources, peers))


@asynccontextmanager
async def _own_trainer(settings: Settings) -> AsyncIterator[str]:
    """The address of a trainer that is restarted if it dies. Only this user can enter its socket's folder."""
    own = settings.model_copy(update={"service": "trainer", "drain_seconds": 0})

    def spawn() -> BaseProcess:
        process = multiprocessing.get_context("spawn").Process(target=_run_trainer, args=(own, socket))
        process.start()
        return process

    process: BaseProcess

    async def keep_alive() -> None:
        nonlocal process
        while True:
            await asyncio.sleep(_RESTART_SECONDS)
            if not process.is_alive():
                log.warning("restarting the trainer", exit_code=process.exitcode)
                process = spawn()

    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        socket = f"unix:{folder}/trainer"
        process, keeper = spawn(), asyncio.create_task(keep_alive())
        try:
            yield socket
        finally:
            keeper.cancel()
            process.terminate()
            await asyncio.to_thread(process.join, settings.grace_seconds)
            process.kill()


def _run_trainer(settings: Settings, socket: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the trainer last
    try:
        launch(settings, socket)
    except KernelgateError as error:
        log.error("the trainer cannot start", cause=str(error))

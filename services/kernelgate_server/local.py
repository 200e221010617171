"""Services as child processes on free loopback ports, for the demo, the tests and the benchmarks."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from kernelgate.errors import UnavailableError
from kernelgate_server.runtime.settings import SERVICES

_START_SECONDS = 120


def free_address() -> str:
    """A closed connection lingers on the port: for a minute the system gives it to nobody, yet a server can bind it."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return f"127.0.0.1:{probe.getsockname()[1]}"


class ServiceProcess:
    """`kernelgate serve`, with its state and its log in `folder`. It can be stopped and started again."""

    def __init__(
        self, folder: Path, service: str = "all", flags: Sequence[str] = (), env: Mapping[str, str] | None = None
    ) -> None:
        self.address, self.metrics_address, self.probe_address = free_address(), free_address(), free_address()
        self.log = folder / f"{service}-{self.address.rpartition(':')[2]}.log"
        self.command = [sys.executable, "-m", "kernelgate", "serve", service, "--data-dir", str(folder / "state")]
        self.command += ["--listen", self.address, "--metrics-listen", self.metrics_address]
        self.command += ["--probe-listen", self.probe_address, *flags]
        # None of the user's own settings, which could point at their real store.
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("KERNELGATE_")} | dict(
            env or {}
        )
        self.process: subprocess.Popen[bytes]

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def is_ready(self) -> bool:
        with grpc.insecure_channel(self.probe_address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
            health: Any = health_pb2_grpc.HealthStub(channel)
            try:
                answer = health.Check(health_pb2.HealthCheckRequest(), timeout=2)
            except grpc.RpcError:
                return False
        return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise UnavailableError(f"The server did not start: {self.log.read_text()[-2000:]}")
            time.sleep(0.02)

    def stop(self) -> int:
        """Gracefully if it can; gives the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


@contextmanager
def running(*processes: ServiceProcess) -> Iterator[None]:
    with ExitStack() as stack:
        for process in processes:
            process.start()
            stack.callback(process.stop)
        for process in processes:
            process.wait_until_ready()
        try:
            yield
        finally:
            for process in processes:  # all at once, since each takes a moment to drain
                process.process.terminate()
            for process in processes:  # a second signal would kill one that is just leaving
                process.process.wait(60)


def six_processes(
    folder: Path, flags: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> dict[str, ServiceProcess]:
    inner: dict[str, ServiceProcess] = {name: ServiceProcess(folder, name, flags, env) for name in SERVICES[1:]}
    addresses = [f"--{name}-address={process.address}" for name, process in inner.items()]
    return {"gateway": ServiceProcess(folder, "gateway", [*flags, *addresses], env), **inner}

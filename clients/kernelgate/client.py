"""The SDK's front door."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kernelgate.camera import Camera
from kernelgate.channel import bearer
from kernelgate.errors import InputError
from kernelgate.fire import Fire
from kernelgate.images import PathInput, read_file
from kernelgate.jobs import JobHandle, Jobs
from kernelgate.models import Models
from kernelgate.operation import Closing, Mode, operation
from kernelgate.records import TableInput
from kernelgate.table import Table
from kernelgate.texture import Texture
from kernelgate.toll import Toll
from kernelgate.transport import Asyncio, Blocking
from kernelgate.v1 import jobs_pb2, models_pb2

DEFAULT_GATEWAY = "127.0.0.1:8500"
TASKS = ("camera-detect", "camera-classify", "fire", "texture", "toll", "table")
_TLS_SCHEME = "grpcs://"


class _Client(Closing[Mode]):
    _mode: type[Mode]

    def __init__(
        self, gateway: str | None = None, *, token: str | None = None, ca: PathInput | None = None, timeout: float = 60
    ) -> None:
        """Connect on first use.

        Args:
            gateway: `HOST:PORT`, or `grpcs://HOST:PORT` for TLS. By default `KERNELGATE_GATEWAY`, else this machine.
            token: the bearer token. By default `KERNELGATE_TOKEN`.
            ca: a PEM file with the certificates to trust, which implies TLS. By default `KERNELGATE_CA`.
            timeout: each call's deadline in seconds. Calls that move a data set, a model or masks get 30 times that.
        """
        address = gateway or os.environ.get("KERNELGATE_GATEWAY") or DEFAULT_GATEWAY
        ca = ca or os.environ.get("KERNELGATE_CA")
        token = (token or os.environ.get("KERNELGATE_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("A token has printable ASCII characters only.")
        tls, trusted = bool(ca) or address.startswith(_TLS_SCHEME), read_file(ca) if ca else None
        transport = self._mode(address.removeprefix(_TLS_SCHEME), tls, trusted, bearer(token), timeout)
        super().__init__(transport)
        self.camera, self.fire, self.texture = Camera(transport), Fire(transport), Texture(transport)
        self.toll, self.table = Toll(transport), Table(transport)
        self.models, self.jobs = Models(transport), Jobs(transport)

    @operation
    async def train(
        self,
        task: str,
        name: str,
        data: TableInput,
        *,
        recipe: str | None = None,
        optimizer: str = "",
        kernel: str = "",
        seed: int = 0,
        budget_seconds: float | None = None,
        promote: bool = False,
        group_by: str = "",
        target: str = "",
        inspect_rate: float | None = None,
        column_kinds: Mapping[str, str] | None = None,
        allowed: Mapping[str, Iterable[str]] | None = None,
        shape_features: Sequence[str] = (),
        class_names: Mapping[int, str] | None = None,
        request_id: str = "",
    ) -> JobHandle[Mode]:
        """Upload a folder, a table file or a frame, and queue a job that publishes a new version of `name`.

        `TrainingOptions` in `jobs.proto` explains the options. The same `request_id` again gives the same job.
        """
        if task not in TASKS:
            raise InputError(f"There is no task '{task}'; choose from {', '.join(TASKS)}.")
        if not 0 <= seed < 1 << 32:
            raise InputError(f"A seed is between 0 and {(1 << 32) - 1}, not {seed}.")
        if any(isinstance(values, str | os.PathLike) for values in (shape_features, *(allowed or {}).values())):
            raise InputError(
                "`shape_features`, and each entry of `allowed`, is a list of texts, not one text or a path."
            )
        options = jobs_pb2.TrainingOptions(
            recipe=recipe,
            optimizer=optimizer,
            kernel=kernel,
            seed=seed,
            budget_seconds=budget_seconds,
            group_by=group_by,
            target=target,
            inspect_rate=inspect_rate,
            column_kinds=column_kinds,
            allowed={column: jobs_pb2.AllowedValues(values=values) for column, values in (allowed or {}).items()},
            shape_features=shape_features,
            class_names=class_names,
        )
        spec = jobs_pb2.JobSpec(kind=jobs_pb2.JOB_KIND_TRAIN, task=task, model=name, promote=promote, options=options)
        return await self.jobs._submit(spec, data, request_id)

    @operation
    async def evaluate(
        self, model: str, data: TableInput, *, target: str = "", request_id: str = ""
    ) -> JobHandle[Mode]:
        """Queue a job that scores a model on labelled data, laid out as for training."""
        found = await self._transport.call(self.models._stub.GetModel, models_pb2.GetModelRequest(model=model))
        options = jobs_pb2.TrainingOptions(target=target)
        spec = jobs_pb2.JobSpec(kind=jobs_pb2.JOB_KIND_EVALUATE, task=found.model.task, model=model, options=options)
        return await self.jobs._submit(spec, data, request_id)

    async def _close(self) -> None:
        channel: Any = self._transport.channel
        await self._transport.settle(channel.close())


class Client(_Client[Blocking]):
    """The blocking client. Threads can share one."""

    _mode = Blocking


class AsyncClient(_Client[Asyncio]):
    """The same, with each call awaited. Make it inside the event loop that will use it."""

    _mode = Asyncio

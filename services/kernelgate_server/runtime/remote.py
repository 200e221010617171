"""An inner service in another process, behind the same methods as its servicer."""

import math
import time
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from kernelgate.channel import bearer
from kernelgate.errors import AuthenticationError, UnavailableError, translate
from kernelgate.transport import write_all, write_and_read
from kernelgate_server.runtime.call import REQUEST_ID_KEY, current_call
from kernelgate_server.runtime.rpc import shape_of


class Remote:
    """Each call carries the request id and the deadline of the call being served."""

    def __init__(
        self,
        descriptor: ServiceDescriptor,
        channel: grpc.aio.Channel,
        token: str,
        *,
        in_turn: Collection[str] = (),
        patient: bool = False,
    ) -> None:
        """Streams named `in_turn` answer each request; others answer after the last. `patient` waits for a start."""
        self._name = f"the {descriptor.name.removesuffix('Service').lower()} service"
        self._token, self._patient = bearer(token), patient
        for method in descriptor.methods:
            setattr(self, method.name, partial(self._way(method, in_turn), self._stub(channel, method)))

    def _way(self, method: MethodDescriptor, in_turn: Collection[str]) -> Any:
        if method.server_streaming:
            return self._converse if method.name in in_turn else self._upload_and_download
        return self._upload if method.client_streaming else self._ask

    @staticmethod
    def _stub(channel: grpc.aio.Channel, method: MethodDescriptor) -> Any:
        return getattr(channel, shape_of(method))(
            f"/{method.containing_service.full_name}/{method.name}",
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )

    async def _ask(self, stub: Any, request: Any) -> Any:
        with self._calling(stub, request) as call:
            return await call

    async def _upload(self, stub: Any, requests: AsyncIterator[Any]) -> Any:
        with self._calling(stub) as call:
            await write_all(call, requests)
            return await call

    async def _upload_and_download(self, stub: Any, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        with self._calling(stub) as call:
            await write_all(call, requests)
            while (response := await call.read()) is not grpc.aio.EOF:
                yield response

    async def _converse(self, stub: Any, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        with self._calling(stub) as call:
            async for request in requests:
                if (response := await write_and_read(call, request)) is grpc.aio.EOF:
                    raise UnavailableError(f"The stream to {self._name} was closed.")
                yield response

    @contextmanager
    def _calling(self, stub: Any, *request: Any) -> Iterator[Any]:
        deadline, request_id = current_call.get()
        call = stub(
            *request,
            timeout=None if deadline == math.inf else deadline - time.monotonic(),
            metadata=(*self._token, (REQUEST_ID_KEY, request_id)),
            wait_for_ready=self._patient,
        )
        try:
            yield call
        except grpc.RpcError as failure:
            error = translate(failure, self._name)
            if isinstance(error, AuthenticationError):  # the caller's own token was fine
                error = UnavailableError(f"The gateway's inner token was refused by {self._name}.")
            raise error from None
        finally:
            call.cancel()

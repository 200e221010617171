"""The one mapping from exceptions to what a caller is told."""

import grpc
import structlog
from google.protobuf.any_pb2 import Any
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from kernelgate import errors
from kernelgate_core import errors as core
from kernelgate_server.runtime.call import current_call

log = structlog.get_logger()

_LONGEST_MESSAGE = 600  # characters; a status travels twice in headers, which are limited to 8 KiB


def public_error(error: Exception) -> errors.KernelgateError:
    """Our own errors pass as they are. Any other is logged, and its text stays here."""
    if isinstance(error, errors.KernelgateError):
        return error
    if isinstance(error, core.InputError):
        return (errors.LimitError if isinstance(error, core.LimitError) else errors.InputError)(str(error))
    log.error("unexpected failure", exc_info=error)
    request_id = current_call.get().request_id
    return errors.KernelgateError(f"Something failed inside the server; its log has the details under {request_id}.")


def status_of(error: errors.KernelgateError) -> grpc.Status:
    """The code and message, with a stable reason and the request's id as details."""
    metadata = {"request_id": current_call.get().request_id}
    detail = Any()
    detail.Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="kernelgate", metadata=metadata))
    message = str(error)[:_LONGEST_MESSAGE].encode(errors="replace")[: 3 * _LONGEST_MESSAGE].decode(errors="ignore")
    return rpc_status.to_status(status_pb2.Status(code=error.code.value[0], message=message, details=[detail]))

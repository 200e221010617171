"""What a serving or fitting process does to itself as it starts."""

import ctypes
import gc
import os
import platform

from threadpoolctl import threadpool_limits

from kernelgate_server.runtime.logs import configure_logs

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_YOUNG_OBJECTS = 5000


def prepare_process(service: str, log_level: str) -> None:
    configure_logs(service, log_level)
    # Our own threads use the cores. The libraries' pools would size themselves by the host, not by the quota.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[variable] = "1"
    threadpool_limits(1)
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each large message is mapped, faulted in page by page and unmapped.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def settle_memory() -> None:
    """Keep the collector off what start-up made, and off most calls: it would walk every imported module's objects."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)

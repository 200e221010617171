"""The state that a stream has in the features service."""

from typing import Any, Protocol

import numpy as np

from kernelgate.errors import InputError, LimitError
from kernelgate.v1 import common_pb2
from kernelgate.v1.features_pb2 import ObserveSetup
from kernelgate_core.arrays import Bytes
from kernelgate_core.camera.video.observer import CameraObserver
from kernelgate_core.fire.model import FireModel
from kernelgate_core.fire.observer import FireObserver
from kernelgate_core.imaging.regions import Observation
from kernelgate_core.imaging.zones import Zone

MAX_ZONES, MAX_CORNERS = 64, 256
_FARTHEST_PIXEL = 100_000


class Observer(Protocol):
    def observe(self, rgb: Bytes, seconds: float) -> Observation: ...


def observer_for(model: Any, setup: ObserveSetup) -> Observer:
    if len(setup.zones) > MAX_ZONES:
        raise LimitError(f"The stream has {len(setup.zones):,} zones, and the limit is {MAX_ZONES}.")
    zones = list(map(_zone, setup.zones))
    return (
        FireObserver(model, zones, setup.sensitivity) if isinstance(model, FireModel) else CameraObserver(model, zones)
    )


def _zone(message: common_pb2.Zone) -> Zone:
    values = np.array(message.coordinates[: 2 * MAX_CORNERS + 1], np.float32)
    if len(values) % 2 or len(values) < 6 or not (np.abs(values) < _FARTHEST_PIXEL).all():
        raise InputError(f"A zone has 3 to {MAX_CORNERS} corners, each an x and a y in pixels.")
    return values.reshape(-1, 2)

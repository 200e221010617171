"""The Mahalanobis distance to a few clusters, each with its own principal axes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Reals, require_shape

_BLOCK_VALUES = 1 << 16


@dataclass(frozen=True)
class Clusters:
    """A mixture of Gaussians. It finds a record that breaks a correlation which holds in only a part of the table."""

    centres: Doubles  # (clusters, features)
    whitenings: Doubles  # (clusters, features, features)
    log_weights: Doubles  # (clusters,), with each Gaussian's normalising factor

    def __post_init__(self) -> None:
        require_shape("centres", self.centres, None, None)
        count, features = self.centres.shape
        require_shape("whitenings", self.whitenings, count, features, features)
        require_shape("log_weights", self.log_weights, count)
        if not self.centres.size:
            raise ValueError("a mixture needs a cluster and a feature")

    def distance(self, rows: Reals) -> Doubles:
        """Minus the log of the density, up to a constant."""
        axes, offsets, log_weights = self._side_by_side
        distances, step = np.empty(len(rows)), max(64, _BLOCK_VALUES // offsets.size)
        for start in range(0, len(rows), step):
            white = (rows[start : start + step].dot(axes) - offsets).reshape(-1, *self.centres.shape)
            distances[start : start + step] = np.logaddexp.reduce(log_weights - np.vecdot(white, white), axis=1)
        return -distances

    @cached_property
    def _side_by_side(self) -> tuple[Doubles, Doubles, Doubles]:
        halved = self.whitenings / np.sqrt(2)
        return (
            np.hstack(list(halved)),
            np.einsum("ki,kij->kj", self.centres, halved).reshape(1, -1),
            self.log_weights[None],
        )

"""Non-maximum suppression: one box for each object."""

import numpy as np
from numba import njit

from kernelgate_core.arrays import Flags, Floats, Ints


def distinct(boxes: Floats, overlap: float, cover: float = np.inf) -> Flags:
    """For boxes in order of merit, those that are their own `leaders`."""
    own: Flags = leaders(np.array(boxes, np.float32), overlap, cover, len(boxes)) == np.arange(len(boxes))
    return own


@njit(cache=True, nogil=True, error_model="numpy")
def leaders(boxes: Floats, overlap: float, cover: float, limit: int) -> Ints:
    """For boxes in order of merit, the index of the box that stands for each: itself, or an earlier one.

    A box follows the first leader with which its intersection is more than `overlap` of their union, or more than
    `cover` of the smaller. Once there are `limit` leaders, a box that follows none gets -1.
    """
    leader_of, chosen, count = np.full(len(boxes), -1), np.empty(limit, np.int64), 0
    for i in range(len(boxes)):
        x, y, width, height = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        for j in chosen[:count]:
            across = min(x + width, boxes[j, 0] + boxes[j, 2]) - max(x, boxes[j, 0])
            down = min(y + height, boxes[j, 1] + boxes[j, 3]) - max(y, boxes[j, 1])
            shared, own, other = max(across, 0) * max(down, 0), width * height, boxes[j, 2] * boxes[j, 3]
            if shared > min(overlap * (own + other - shared), cover * min(own, other)):
                leader_of[i] = j
                break
        if leader_of[i] < 0 and count < limit:
            leader_of[i] = chosen[count] = i
            count += 1
    return leader_of

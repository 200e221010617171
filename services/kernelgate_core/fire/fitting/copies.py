"""Altered copies of training photos. Photographers go close and expose for the flame; cameras on walls do neither.

Both classes are altered alike, so an alteration itself teaches nothing.
"""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes
from kernelgate_core.fire.candidates import heat_of
from kernelgate_core.imaging.transforms import mirror, shrink

_LARGEST_SIDE = 260


def altered_copies(rgb: Bytes, rng: np.random.Generator) -> list[Bytes]:
    small = shrink(rgb, _LARGEST_SIDE)
    return [alter(small, rng) for alter in (_distant, _overexposed, _in_daylight)]


def _distant(rgb: Bytes, rng: np.random.Generator) -> Bytes:
    """Few pixels, compressed."""
    far = cv2.cvtColor(mirror(shrink(rgb, int(rng.integers(80, 140)))), cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", far, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))


def _overexposed(rgb: Bytes, rng: np.random.Generator) -> Bytes:
    """Brighter and paler."""
    near = shrink(rgb, int(rng.integers(120, _LARGEST_SIDE)))
    return np.asarray(cv2.convertScaleAbs(near, alpha=rng.uniform(1.1, 1.6), beta=rng.uniform(0, 50)))


def _in_daylight(rgb: Bytes, rng: np.random.Generator) -> Bytes:
    """The hottest parts on a dull background of another brightness, so that smoke and darkness are not the clue."""
    near = shrink(rgb, int(rng.integers(110, _LARGEST_SIDE)))
    heat = heat_of(near)
    cores = (near[..., 0] > 240) & (near[..., 1] > 200) & (cv2.dilate(heat, np.ones((9, 9), np.uint8)) > 0)
    hottest = np.maximum(np.interp(heat / max(heat.max(), 1), (0.55, 0.85), (0, 1)), cores)
    opacity = cv2.GaussianBlur(hottest, (0, 0), 1)[..., None]
    grey = cv2.cvtColor(cv2.flip(near, 0), cv2.COLOR_RGB2GRAY)[..., None]
    background = (grey - grey.mean()) * rng.uniform(0.3, 0.9) + rng.uniform(50, 190) + rng.normal(0, 10, 3)
    blend = opacity * near * rng.uniform(1, 1.4) + (1 - opacity) * background
    return np.asarray(blend.clip(0, 255), np.uint8)

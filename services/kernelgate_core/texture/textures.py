"""Features of what a surface is made of, pooled around each cell. Each function gives (features, rows, columns)."""

from collections.abc import Sequence

import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.texture.curvelet import WEDGES, curvelet_magnitudes
from kernelgate_core.texture.filters import blur, blur_each, cell_means, shifted
from kernelgate_core.texture.glcm import STATISTICS, Offset, directions, glcm_statistics, quantize

_POOLING = 1.5  # a Gaussian's deviation, in cells
_CLASSIC_WINDOW = 16  # pixels
_FAINTEST_CURVELET = 0.003  # added before a logarithm, so that flat patches stay finite and near each other
_FAINTEST_STATISTIC = 0.05
_TIE = 1e-5  # a smaller difference in brightness is rounding
_SKEWED = [STATISTICS.index(name) for name in ("contrast", "dissimilarity", "variance")]


def classic_glcm(image: Floats, stride: int) -> Floats:
    """Eight statistics in four directions at two distances."""
    offsets = directions(1) + directions(2)
    return np.concatenate(list(glcm_statistics(quantize(image, 16), 16, _CLASSIC_WINDOW, offsets, stride)))


def classic_curvelets(image: Floats, stride: int) -> Floats:
    """The mean and the deviation of each band's magnitude, under a Gaussian as wide as the window."""
    magnitudes, sigma = curvelet_magnitudes(image, stride), _CLASSIC_WINDOW / stride / np.sqrt(12)
    means = blur_each(magnitudes, sigma)
    return np.concatenate([means, np.sqrt(np.maximum(blur_each(magnitudes**2, sigma) - means**2, 0))])


def glcm(image: Floats, stride: int) -> Floats:
    """Statistics of small windows, pooled, which keeps a border between textures sharper than large ones do."""
    return blur_each(np.concatenate(list(_even_statistics(image, 16, directions(1) + directions(3), stride))), _POOLING)


def curvelets(image: Floats, stride: int) -> Floats:
    """Pooling logarithms keeps a strong texture from spilling over a faint one."""
    return blur_each(np.log(curvelet_magnitudes(image, stride) + _FAINTEST_CURVELET), _POOLING)


def patterns(image: Floats, stride: int) -> Floats:
    """Shares of pixels by their rank among eight neighbours, and of ridges and valleys: lighting changes neither."""
    found = []
    for distance in (1, 2, 4):
        ahead = np.array(directions(distance))
        neighbours = shifted(image, np.vstack([ahead, -ahead]).tolist())
        brighter = np.array([neighbour > image + _TIE for neighbour in neighbours])
        darker = np.array([neighbour < image - _TIE for neighbour in neighbours])
        rank = brighter.sum(axis=0, dtype=np.uint8)
        found += [rank == count for count in range(9)]
        found += [*(brighter[:4] & brighter[4:]), *(darker[:4] & darker[4:])]
    return np.stack([blur(cell_means(flags.astype(np.float32), stride), _POOLING) for flags in found])


def grain(image: Floats, stride: int) -> Floats:
    """Curvelets and co-occurrence summed up over directions, for objects that lie at any angle."""
    image = blur(image, 1.2)  # or the finest features would describe the noise, which varies from image to image
    magnitudes = blur_each(curvelet_magnitudes(image, stride), _POOLING)
    scales = np.split(magnitudes, 2 * np.cumsum(WEDGES[:-1]))
    summaries = np.array([(scale.min(axis=0), scale.mean(axis=0), scale.max(axis=0)) for scale in scales])
    statistics = _even_statistics(image, 32, directions(1)[::2], stride).mean(axis=0)
    return np.concatenate([*np.log(summaries + _FAINTEST_CURVELET), blur_each(statistics, 1), blur_each(statistics, 4)])


def _even_statistics(image: Floats, levels: int, offsets: Sequence[Offset], stride: int) -> Floats:
    statistics = glcm_statistics(quantize(image, levels), levels, 8, offsets, stride)
    statistics[:, _SKEWED] = np.log(statistics[:, _SKEWED] + _FAINTEST_STATISTIC)
    return statistics

"""Features of where a cell lies among lines, blobs and walls. Each function gives (features, rows, columns)."""

from functools import cache

import cv2
import numpy as np

from kernelgate_core.arrays import Floats
from kernelgate_core.texture.filters import blur, cell_means, shifted

_RADII = (2, 4, 8, 16, 24)  # cells
_FLAT = 1e-3  # below this, roots and ratios would magnify rounding


def derivatives(image: Floats, stride: int) -> Floats:
    """Local shape at five widths. The wide ones lose nothing by being computed on the cells."""
    cells = cell_means(image, stride)
    fine = [cell_means(plane, stride) for sigma in (1, 2) for plane in _local_shape(image, sigma)]
    return np.stack(fine + [plane for sigma in (4, 8, 16) for plane in _local_shape(cells, sigma / stride)])


def contrast(image: Floats, stride: int) -> Floats:
    """Brightness in deviations from that of the surroundings, which a change of gain leaves alone."""
    cells = cell_means(image, stride)
    centres, planes = [cells, blur(cells, 1), blur(cells, 2)], []
    for sigma in (4, 14):
        mean = blur(cells, sigma)
        deviation = np.sqrt(blur((cells - mean) ** 2, sigma)) + 0.02
        planes += [(centre - mean) / deviation for centre in centres]
    return np.stack(planes)


def rings(image: Floats, stride: int) -> Floats:
    """Brightness around the cell, less its own. Above differs from below, as in ultrasound; left is like right."""
    cells = cell_means(image, stride)
    planes = []
    for radius in _RADII:
        ring = _ring(cells, radius, 8)
        left, right = ring[1:4], ring[:4:-1]
        planes += [ring[0], ring[4], *np.minimum(left, right), *np.maximum(left, right)]
    return np.asarray(np.stack(planes) - blur(cells, 1))


def rays(image: Floats, stride: int) -> Floats:
    """How far the cell is enclosed: the brightest and the darkest on each ray, at the weakest ray and on average."""
    cells = cell_means(image, stride)
    brightest, darkest, planes = np.array(-np.inf, np.float32), np.array(np.inf, np.float32), []
    for radius in _RADII:
        ring = _ring(cells, radius, 16)
        brightest, darkest = np.maximum(brightest, ring), np.minimum(darkest, ring)
        planes += [brightest.min(axis=0), brightest.mean(axis=0), darkest.max(axis=0), darkest.mean(axis=0)]
    return np.asarray(np.stack(planes) - cells)


def lines(image: Floats, stride: int) -> Floats:
    """The darkest and the brightest line through the cell, and how far the darkest stands out, at two lengths."""
    cells, planes = cell_means(image, stride), []
    for width, length in ((0.75, 2.5), (1.25, 4.5)):
        along = [cv2.filter2D(cells, -1, line, borderType=cv2.BORDER_REFLECT) for line in _lines(width, length)]
        darkest, brightest = np.min(along, axis=0), np.max(along, axis=0)
        planes += [darkest, brightest, brightest - darkest, np.mean(along, axis=0) - darkest]
    return np.stack(planes)


@cache
def _lines(width: float, length: float) -> Floats:
    """(8, side, side): Gaussians with these deviations across and along, at eight angles."""
    reach, angles = round(2.5 * length), np.arange(8)[:, None, None] * np.pi / 8
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)
    weights = np.exp(-((along / length) ** 2 + (across / width) ** 2) / 2)
    return np.asarray(weights / weights.sum(axis=(1, 2), keepdims=True), np.float32)


def _ring(cells: Floats, radius: int, points: int) -> Floats:
    """(points, rows, columns), from straight below the cell."""
    angles = np.arange(points) * 2 * np.pi / points
    offsets = np.rint(radius * np.column_stack([np.cos(angles), np.sin(angles)])).astype(int)
    return np.stack(shifted(blur(cells, max(radius / 5, 0.5)), offsets.tolist()))


def _local_shape(image: Floats, sigma: float) -> list[Floats]:
    """Brightness, its deviation, its slope, the Hessian's eigenvalues, and how well nearby slopes line up."""
    smooth = blur(image, sigma)
    x, y, xx, yy, xy = (
        np.asarray(cv2.Sobel(smooth, -1, *orders, borderType=cv2.BORDER_REFLECT), np.float32)
        for orders in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
    )
    bend, spread = (xx + yy) / 2, _length((xx - yy) / 2, xy)
    across, down, both = (blur(product, 1.5 * sigma) for product in (x * x, y * y, x * y))
    deviation = np.sqrt(np.maximum(blur(image * image, sigma) - smooth * smooth, _FLAT**2))
    roots = [plane / np.sqrt(abs(plane) + _FLAT) for plane in (deviation, _length(x, y), bend + spread, bend - spread)]
    coherence = _length(across - down, 2 * both) / (across + down + _FLAT**2)
    return [np.asarray(plane, np.float32) for plane in (smooth, *roots, coherence)]


def _length(x: Floats, y: Floats) -> Floats:
    return np.sqrt(x * x + y * y)

"""The four shape features of a region. Each lies between 0 and 1, whatever the region's size."""

from typing import Literal, get_args

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes

ShapeFeature = Literal["circularity", "rectangularity", "centroid", "roughness"]
SHAPE_FEATURES: tuple[ShapeFeature, ...] = get_args(ShapeFeature)

_SIDE = 96  # a perimeter grows with the resolution, so every region is measured at this one
_STAIR = 1.2  # pixels; straightening steps this small keeps the pixel grid out of the perimeter


def shape_features(mask: Bytes) -> dict[ShapeFeature, float]:
    """Measure the region that is 1 in a mask cut to its box.

    - circularity: `4πA / P²`, 1 for a disc
    - rectangularity: the share that it fills of the smallest rectangle around it, at any angle
    - centroid: the height of its centre of mass, from 0 at its foot to 1 at its top
    - roughness: 1 less the perimeter of its convex hull over its own, 0 for a convex region
    """
    ratio = _SIDE / max(mask.shape)
    size = [max(round(length * ratio), 3) for length in mask.shape[::-1]]
    resized = cv2.resize(mask * 255, size, interpolation=cv2.INTER_AREA if ratio < 1 else cv2.INTER_LINEAR)
    inside = (resized > resized.max() // 2).view(np.uint8)
    outlines = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(outlines, key=len, default=np.zeros((1, 1, 2), np.int32))
    polygon = cv2.approxPolyDP(outline, _STAIR, closed=True)
    area, perimeter = cv2.contourArea(polygon), max(cv2.arcLength(polygon, closed=True), 1)
    width, height = cv2.minAreaRect(polygon)[1]
    row_areas = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    return {
        "circularity": 4 * np.pi * area / perimeter**2,
        "rectangularity": min(area / max(width * height, 1), 1),
        "centroid": 1 - float(np.arange(0.5, len(mask)) @ row_areas) / cv2.countNonZero(mask) / len(mask),
        "roughness": max(1 - cv2.arcLength(cv2.convexHull(polygon), closed=True) / perimeter, 0),
    }

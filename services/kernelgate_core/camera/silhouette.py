"""The outline of the object in a crop that comes without a mask."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Doubles


def outline_measures(rgb: Bytes, aspect: float) -> Doubles:
    """Complexity (perimeter over the convex hull's) and compactness (4πA/P²) of the object in a square patch.

    The object is the largest area that differs from the colour of the patch's border. `aspect` is the width over
    the height that the patch had before it was made square.
    """
    ground = np.median(np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), axis=0)
    difference = cv2.GaussianBlur(np.abs(rgb - ground).max(axis=2).astype(np.uint8), (5, 5), 0)
    mask = cv2.threshold(difference, 0, 1, cv2.THRESH_OTSU)[1]
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or not cv2.contourArea(largest):
        return np.array([1.0, 0.0])
    outline = (largest * [aspect, 1]).astype(np.float32)
    perimeter, hull = cv2.arcLength(outline, True), cv2.arcLength(cv2.convexHull(outline), True)
    return np.array([perimeter / hull, 4 * np.pi * cv2.contourArea(outline) / perimeter**2])

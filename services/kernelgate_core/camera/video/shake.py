"""How far a frame has slipped from the background, when the camera shakes."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Floats

_GRID = 6  # one landmark from each cell, so that no caption or vehicle holds most of them
_LEAST_LANDMARKS = 6
_AGREEMENT = 0.7  # pixels


def landmarks(grey: Bytes) -> Floats:
    """The sharpest corner of each part of a picture that has one, (corners, 2)."""
    strength = cv2.cornerMinEigenVal(grey, 5)[4:-4, 4:-4]
    height, width = strength.shape[0] // _GRID, strength.shape[1] // _GRID
    corners = []
    for top in range(0, height * _GRID, max(height, 1)):
        for left in range(0, width * _GRID, max(width, 1)):
            _, peak, _, (x, y) = cv2.minMaxLoc(strength[top : top + height, left : left + width])
            if peak > 2e-4:
                corners.append((left + x + 4, top + y + 4))
    return np.array(corners, np.float32).reshape(-1, 2)


def slip(background: Bytes, grey: Bytes, corners: Floats) -> Floats:
    """The shift in x and y on which most landmarks agree; zero if they do not."""
    if len(corners) >= _LEAST_LANDMARKS:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            background, grey, corners, corners.copy(), winSize=(9, 9), maxLevel=3, criteria=stop
        )
        shifts = found - corners
        shift: Floats = np.median(shifts, axis=0).astype(np.float32)
        if np.median(np.abs(shifts - shift).max(axis=1)) < _AGREEMENT + 0.1 * np.abs(shift).max():
            return shift
    return np.zeros(2, np.float32)


def shifted(image: Bytes, shift: Floats, behind: Bytes) -> Bytes:
    """The image moved by `shift`, over a copy of `behind`."""
    move = np.column_stack([np.eye(2), shift])
    return np.asarray(cv2.warpAffine(image, move, image.shape[1::-1], behind.copy(), borderMode=cv2.BORDER_TRANSPARENT))

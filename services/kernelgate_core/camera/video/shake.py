"""How far a frame has slipped from the background, when the camera shakes."""

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Doubles, Floats

_GRID = 6  # one landmark from each cell, so that no caption or vehicle holds most of them
_LEAST_LANDMARKS = 6
_QUORUM = 0.3  # the share that must agree; landmarks on a lane marking slide along it
_WINDOW = (9, 9)
_LEAST_STRENGTH = 2e-4  # as cv2.cornerMinEigenVal gives it
_STEADY, _AGREEMENT = 0.2, 0.7  # pixels


def landmarks(grey: Bytes) -> Floats:
    """The sharpest corner of each part of a picture that has one, (corners, 2)."""
    strength = cv2.cornerMinEigenVal(grey, 5)[4:-4, 4:-4]
    height, width = strength.shape[0] // _GRID, strength.shape[1] // _GRID
    corners = []
    for top in range(0, height * _GRID, max(height, 1)):
        for left in range(0, width * _GRID, max(width, 1)):
            _, peak, _, (x, y) = cv2.minMaxLoc(strength[top : top + height, left : left + width])
            if peak > _LEAST_STRENGTH:
                corners.append((left + x + 4, top + y + 4))
    return np.array(corners, np.float32).reshape(-1, 2)


def slip(background: Bytes, grey: Bytes, corners: Floats) -> Doubles:
    """The shift and turn from the background to a frame on which most landmarks agree, as an affine map, (2, 3)."""
    if len(corners) >= _LEAST_LANDMARKS:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            background, grey, corners, corners.copy(), winSize=_WINDOW, maxLevel=3, criteria=stop
        )
        if 2 * np.count_nonzero(np.abs(found - corners).max(axis=1) < _STEADY) > len(corners):
            return np.eye(2, 3)
        move, agree = cv2.estimateAffinePartial2D(corners, found, ransacReprojThreshold=_AGREEMENT, maxIters=50)
        if agree.sum() >= max(_QUORUM * len(corners), _LEAST_LANDMARKS):
            return np.asarray(move, np.float64)
    return np.eye(2, 3)


def reach(move: Doubles, shape: tuple[int, ...]) -> float:
    """The furthest that a map takes any pixel of an image, across or down."""
    height, width = shape[:2]
    return float(np.abs((move - np.eye(2, 3)) @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]).max())


def steadied(frame: Bytes, move: Doubles, background: Bytes) -> Bytes:
    """A frame laid over the background, which shows where the frame does not reach."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(frame, move, frame.shape[1::-1], background.copy(), flags, cv2.BORDER_TRANSPARENT))


def shaken(mask: Bytes, move: Doubles) -> Bytes:
    """A mask of the steadied frame, back in the frame's own place."""
    return np.asarray(cv2.warpAffine(mask, move, mask.shape[::-1], flags=cv2.INTER_NEAREST))

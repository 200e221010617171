"""From an image and its flame-coloured regions to the rows that the classifier scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kernelgate_core.arrays import Bytes, Floats
from kernelgate_core.fire.appearance import APPEARANCE_BLOCKS, appearance
from kernelgate_core.fire.candidates import SEARCH_SIDE, Candidate, find_candidates, heat_of
from kernelgate_core.fire.obstacles import COVERED, TOO_SMALL, obstacle_in
from kernelgate_core.fire.shape import SHAPE_FEATURES, ShapeFeature, shape_features
from kernelgate_core.imaging.averaging import averaged
from kernelgate_core.imaging.regions import Regions
from kernelgate_core.imaging.transforms import shrink

AREA = "area"  # the share of the image that a region covers
STRENGTH = "strength"  # relative to the image's strongest region; 0 marks the row of the whole scene
MEASURES = (*SHAPE_FEATURES, AREA, STRENGTH)

_REGION_SIDE, _SCENE_SIDE = 80, 160  # a patch has the area of a square with this side
_MARGIN = 0.2  # of a region's size, on each side
_LONGEST_RATIO = 8
_GLOW_AREA = 0.25  # in a view with no detail, a region this large is light coming through a cover


@dataclass(frozen=True)
class Recipe:
    """What describes a region."""

    shape: tuple[ShapeFeature, ...]
    appearance: bool  # colour and texture too, of each region and of the whole scene

    @property
    def blocks(self) -> tuple[int, ...]:
        """The widths of a descriptor's parts."""
        return (len(self.shape), *(APPEARANCE_BLOCKS if self.appearance else ()))

    def describe(self, rgb: Bytes) -> Regions:
        """A row for each region of a photo, and then one for the scene if the recipe has it."""
        searched = shrink(rgb, SEARCH_SIDE)
        obstacle = obstacle_in(searched)
        candidates = [] if obstacle == TOO_SMALL else find_candidates(heat_of(searched))
        return self.describe_regions(rgb, searched, candidates, obstacle, with_scene=self.appearance)

    def describe_regions(
        self, rgb: Bytes, searched: Bytes, candidates: Sequence[Candidate], obstacle: str, *, with_scene: bool
    ) -> Regions:
        """Rows for candidates that were found in `searched`, a copy of `rgb` that may be smaller."""
        height, width = searched.shape[:2]
        union = np.zeros((height, width), np.uint8)
        boxes, looks, measures = [], [], []
        for candidate in candidates:
            area = cv2.countNonZero(candidate.mask) / union.size
            if obstacle == COVERED and area > _GLOW_AREA:
                continue
            union[candidate.window] |= candidate.mask
            boxes.append((candidate.x, candidate.y, *candidate.mask.shape[::-1]))
            shape = shape_features(candidate.mask)
            measures.append(
                [*shape.values(), area, candidate.strength / candidates[0].strength, *candidate.measures.values()]
            )
            if self.appearance:
                looks.append(_region_appearance(rgb, searched, candidate))
        if with_scene and boxes:
            boxes.append((0, 0, width, height))
            measures.append([0] * len(MEASURES))
            looks.append(_patch_appearance(searched, union, _SCENE_SIDE))

        names = (*MEASURES, *(candidates[0].measures if candidates else ()))
        table = np.array(measures, np.float32).reshape(-1, len(names))
        descriptors = table[:, [MEASURES.index(name) for name in self.shape]]
        if self.appearance:
            descriptors = np.hstack([descriptors, np.array(looks, np.float32).reshape(-1, sum(APPEARANCE_BLOCKS))])
        enlargement = np.array([rgb.shape[1] / width, rgb.shape[0] / height] * 2)
        original = (np.reshape(boxes, (-1, 4)) * enlargement).astype(np.float32)
        return Regions(original, descriptors, dict(zip(names, table.T.copy(), strict=True)), obstacle)


def _region_appearance(rgb: Bytes, searched: Bytes, candidate: Candidate) -> Floats:
    rows, columns = candidate.window
    margin = int(_MARGIN * np.sqrt(candidate.mask.size)) + 2
    top, bottom = max(rows.start - margin, 0), min(rows.stop + margin, searched.shape[0])
    left, right = max(columns.start - margin, 0), min(columns.stop + margin, searched.shape[1])
    borders = rows.start - top, bottom - rows.stop, columns.start - left, right - columns.stop
    inside = np.asarray(cv2.copyMakeBorder(candidate.mask, *borders, cv2.BORDER_CONSTANT), np.uint8)
    # A small region is cut from the original, which still has the texture that shrinking took.
    source = rgb if inside.size < _REGION_SIDE**2 else searched
    down, across = source.shape[0] / searched.shape[0], source.shape[1] / searched.shape[1]
    crop = source[round(top * down) : round(bottom * down), round(left * across) : round(right * across)]
    return _patch_appearance(crop, inside, _REGION_SIDE)


def _patch_appearance(crop: Bytes, inside: Bytes, side: int) -> Floats:
    stretch = np.sqrt(np.clip(crop.shape[1] / crop.shape[0], 1 / _LONGEST_RATIO, _LONGEST_RATIO))
    size = round(side * stretch), round(side / stretch)
    patch = averaged(crop, *size) if size[0] < crop.shape[1] else np.asarray(cv2.resize(crop, size), np.uint8)
    return appearance(patch, np.asarray(cv2.resize(inside, size, interpolation=cv2.INTER_NEAREST)))

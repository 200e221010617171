"""What the features service finds in an image or a frame."""

from dataclasses import dataclass, field
from typing import Literal

from kernelgate_core.arrays import Flags, Floats


@dataclass(frozen=True)
class Regions:
    boxes: Floats  # (regions, 4): x, y, width and height, in upright pixels of the original image
    descriptors: Floats  # (regions, features), for the model's classifier
    measures: dict[str, Floats] = field(default_factory=dict)  # each (regions,)
    obstacle: str = ""  # why the image cannot be assessed, if it cannot


@dataclass(frozen=True)
class Observation:
    """One frame of a stream."""

    regions: Regions
    status: Literal["analysed", "skipped", "reset"] = "analysed"
    """`skipped` frames fall between two analyses; `reset` means that the view changed and is learned anew."""
    moving: Flags | None = None  # (height, width) at the working size

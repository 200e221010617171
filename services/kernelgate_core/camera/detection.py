"""A labelled box: what the camera models answer, and what the tracker follows."""

from dataclasses import dataclass

from kernelgate_core.imaging.boxes import Box


@dataclass(frozen=True)
class Detection:
    box: Box
    label: str  # empty when a stream has no model
    score: float

"""The two recipes, as choices of parts and settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from kernelgate_core.arrays import Reals
from kernelgate_core.svm.scaling import Scaler, standard, unit_range
from kernelgate_core.texture.descriptor import Descriptor
from kernelgate_core.texture.fitting.machines import MOST_LANDMARK_CLASSES
from kernelgate_core.texture.fitting.samples import MOST_SAMPLES


@dataclass(frozen=True)
class Family:
    """Descriptors to choose among, in the order in which they are tried, and how to smooth their answers."""

    descriptors: tuple[Descriptor, ...]
    smoothing: float = 0
    consensus: float = 0
    edges: float = 0
    octave_penalty: float = 0  # strokes keep clear of the borders that a scale twice as coarse blurs, so it pays this
    ignores_noise: bool = False  # whether masks also teach it on noisier copies of their images

    def in_colour(self) -> Self:
        return replace(self, descriptors=tuple(replace(d, parts=(*d.parts, "colour")) for d in self.descriptors))


@dataclass(frozen=True)
class Recipe:
    families: tuple[Family, ...]  # with nothing to validate on, the very first descriptor is used
    scaler: Callable[[Reals], Scaler]
    pixels: Callable[[int], int]  # how many to learn from, for a number of classes
    optimizer: str = ""
    adapts: bool = False  # whether the data chooses the descriptor and the clean-up


_TEXTURE = ("glcm", "curvelets", "patterns")
_STRUCTURE = ("derivatives", "contrast", "lines", "rings", "rays", "grain")

RECIPES = {
    "default": Recipe(
        families=(
            Family(
                tuple(Descriptor(_TEXTURE, shrink, 4) for shrink in (1, 2, 4)),
                smoothing=1,
                consensus=4,
                edges=1,
                octave_penalty=0.1,
            ),
            Family(
                tuple(Descriptor(_STRUCTURE, shrink, 2) for shrink in (8, 4, 2, 1)),
                smoothing=0.5,
                octave_penalty=0.005,
                ignores_noise=True,
            ),
        ),
        scaler=standard,
        pixels=lambda classes: MOST_SAMPLES if classes <= MOST_LANDMARK_CLASSES else 3000,
        adapts=True,
    ),
    "classic": Recipe(
        families=(Family((Descriptor(("classic_glcm", "classic_curvelets"), 1, 2),)),),
        scaler=unit_range,
        pixels=lambda classes: max(100, 20 * classes),
        optimizer="ncspso-afsa",
    ),
}

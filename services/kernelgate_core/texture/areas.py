"""How much of an image each class covers, and in how many objects."""

from dataclasses import dataclass

from kernelgate_core.arrays import Bytes, Ints
from kernelgate_core.texture.objects import Objects


@dataclass(frozen=True)
class ClassArea:
    pixels: int
    object_pixels: Ints  # the size of each object; pixels that share a side or a corner are one object


def class_areas(classes: Bytes, count: int) -> list[ClassArea]:
    """The area of each of `count` classes in an image of class indices."""
    sizes = (Objects(classes, index).sizes for index in range(count))
    return [ClassArea(int(objects.sum()), objects) for objects in sizes]

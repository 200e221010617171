"""Cutting an image into tiles that overlap by enough for each one's core to come out as in the whole."""

from dataclasses import dataclass

Area = tuple[slice, slice]


@dataclass(frozen=True)
class Tile:
    core: Area  # in the image; the cores cover it once
    outer: Area  # in the image: the core and its halo

    @property
    def inner(self) -> Area:
        """The core, within `outer`."""
        rows, columns = (slice(c.start - o.start, c.stop - o.start) for c, o in zip(self.core, self.outer, strict=True))
        return rows, columns


def tiles(height: int, width: int, side: int, halo: int) -> list[Tile]:
    """Tiles of at most `side` pixels a side, halo included. Each starts at a multiple of `side - 2 * halo`."""
    return [
        Tile((rows, columns), (outer_rows, outer_columns))
        for rows, outer_rows in _spans(height, side, halo)
        for columns, outer_columns in _spans(width, side, halo)
    ]


def _spans(length: int, side: int, halo: int) -> list[tuple[slice, slice]]:
    spans = []
    for start in range(0, max(length - 2 * halo, 1), side - 2 * halo):
        stop = min(start + side, length)
        spans.append((slice(start + halo if start else 0, stop - halo if stop < length else stop), slice(start, stop)))
    return spans

"""Short synthetic videos."""

from contextlib import closing

import numpy as np

from kernelgate.video.writer import VideoWriter
from kernelgate_server.demo import flames, streets
from kernelgate_server.demo.noise import photographed

RATE = 10


def film(path, images):
    with closing(VideoWriter(path)) as video:
        for number, image in enumerate(images):
            video.add(image, number / RATE)
    return path


def road(path):
    """Ten seconds in which a car goes right, and then a bus goes left."""
    rng = np.random.default_rng(1)
    empty, car, bus = streets.street(rng), streets.vehicle(rng, "car", 100), streets.vehicle(rng, "bus", 125)

    def frame(number):
        scene = empty.copy()
        streets.park(scene, car, 15 * (number - 22), 205)
        streets.park(scene, bus, 480 - 15 * (number - 58), 260)
        return photographed(rng, scene)

    return film(path, map(frame, range(100)))


def blaze(path):
    """Seven seconds, with a flame from the first on."""
    rng = np.random.default_rng(2)
    scene = flames.landscape(rng)
    images = [
        photographed(rng, scene) if n < RATE else flames.with_flame(rng, scene, (0.5, 0.85), 0.45) for n in range(70)
    ]
    return film(path, images)

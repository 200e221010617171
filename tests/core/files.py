"""Images and models as the files that hold them."""

import cv2

from kernelgate_core import modelfile
from tests.tables import saved


def png(image):
    """Of a grey or an RGB image."""
    return cv2.imencode(".png", image[..., ::-1] if image.ndim == 3 else image)[1].tobytes()


def reloaded(task, trained):
    return modelfile.load(saved(task, trained))[1]

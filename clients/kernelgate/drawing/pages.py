"""Self-contained HTML pages. Every value is escaped, and every picture is inline."""

import base64
import io

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from PIL import Image


def render(template: str, *loaders: BaseLoader, **values: object) -> str:
    environment = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("kernelgate.drawing")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "picture": _picture,
        "figure": "{:.3f}".format,
        "words": lambda name: name.replace("_", " "),
    }
    return environment.get_template(template).render(values)


def _picture(image: Image.Image | bytes, kind: str = "jpeg") -> str:
    """A data URL for an image, or for the bytes of a file of this kind."""
    if isinstance(image, Image.Image):
        image.save(buffer := io.BytesIO(), "JPEG", quality=90)
        image = buffer.getvalue()
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"

"""Users' names in pictures: short enough to leave room for the figures, and in a font that has their characters."""

from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from PIL import ImageFont

_LONGEST_NAME = 24
# With Chinese, Japanese and Korean, as Linux, Windows and macOS have them.
_SYSTEM_FONTS = ("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "msyh.ttc", "Hiragino Sans GB.ttc")

_built_in, _from_file = cache(ImageFont.load_default), cache(ImageFont.truetype)


def brief(name: str) -> str:
    """Both ends stay, since long names often differ only at one."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}...{name[3 - half :]}"


@lru_cache(1024)
def font_for(text: str, size: int) -> Any:
    if text.isascii():
        return _built_in(size)
    path, _ = max(_fonts().items(), key=lambda font: len(font[1] & set(text)))
    return _from_file(path, size)


@cache
def _fonts() -> dict[str, set[str]]:
    """The characters of each font at hand. Matplotlib brings one with Latin, Greek and Cyrillic."""
    from matplotlib import ft2font, get_data_path

    paths = [str(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"))]
    for name in _SYSTEM_FONTS:
        with suppress(OSError):  # it is not installed
            paths.append(str(ImageFont.truetype(name).path))
    return {path: set(map(chr, ft2font.FT2Font(path).get_charmap())) for path in paths}

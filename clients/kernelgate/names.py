"""File names that are not UTF-8, such as those from an archive made on Windows."""

_STRAY_BYTES = {0xDC00 + byte: f"%{byte:02X}" for byte in range(128, 256)}  # Python holds them as lone surrogates


def legible(text: str) -> str:
    """With `%B0` and so on for each byte that is not UTF-8, so that it can be stored and distinct names stay so."""
    return text.translate(_STRAY_BYTES)

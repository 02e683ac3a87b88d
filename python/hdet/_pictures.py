"""Handing pictures in memory to the program."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ._program import PathName

Picture = PathName | Image.Image | NDArray[np.uint8]


def as_file(picture: Picture, scratch: Path, bgr: bool = False) -> PathName:
    """Returns a path as it is, and writes any other picture to `scratch`."""
    if isinstance(picture, str | os.PathLike):
        return picture
    if isinstance(picture, np.ndarray):
        image = from_array(picture, bgr)
    elif isinstance(picture, Image.Image):
        image = ImageOps.exif_transpose(picture) or picture
    else:
        raise TypeError(f"a picture is a path, a PIL image or a NumPy array, not {type(picture).__name__}")
    # BMP is the quickest. PNG keeps transparency and depth, so that hdet treats them as it does in a file.
    if image.mode in ("RGB", "L"):
        image.save(scratch, "BMP")
    elif image.mode in ("1", "P", "LA", "RGBA", "I", "I;16"):
        image.save(scratch, "PNG", compress_level=0)
    else:
        image.convert("RGB").save(scratch, "BMP")
    return scratch


def from_array(pixels: NDArray[np.uint8], bgr: bool) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[:, :, 0]
    if pixels.dtype != np.uint8 or pixels.size == 0 or not (pixels.ndim == 2 or pixels.ndim == 3 and pixels.shape[2] in (3, 4)):
        raise ValueError(f"an array must hold uint8 in rows, columns and 1, 3 or 4 channels, not {pixels.dtype} in the shape {pixels.shape}")
    if bgr and pixels.ndim == 3:
        mode, order = ("RGB", "BGR") if pixels.shape[2] == 3 else ("RGBA", "BGRA")
        return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes(), "raw", order)
    return Image.fromarray(pixels)

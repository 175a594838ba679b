"""Still pictures: shrinking, JPEG, and photos from disk."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from threadpoolctl import ThreadpoolController

from pearl_agent.errors import InputError
from pearl_agent.types import Image

_JPEG_QUALITY = 85
_MAX_PHOTO_PIXELS = 2 * 89_478_485  # Where Pillow refuses to open a picture.

# On work this small, OpenCV's and NumPy's threads mostly spin, on cores that the models need.
cv2.setNumThreads(1)
ThreadpoolController().select(prefix="libscipy_openblas").limit(limits=1)


def fitted(width: float, height: float, max_side: int) -> tuple[int, int]:
    """The width and height of the same shape with no side over `max_side`; never larger."""
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def shrink(image: Image, max_side: int) -> Image:
    """The picture with no side over `max_side`; the same array if it already fits."""
    height, width = image.shape[:2]
    size = fitted(width, height, max_side)
    if size == (width, height):
        return image
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def encode_jpeg(image: Image) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, "JPEG", quality=_JPEG_QUALITY)
    return buffer.getvalue()


def decode_jpeg(data: bytes) -> Image:
    """Raises OSError if the data is damaged or cut short."""
    with PIL.Image.open(io.BytesIO(data), formats=["JPEG"]) as picture:
        return np.array(picture.convert("RGB"))


def read_photo(path: str | Path) -> Image:
    """A photo as a viewer shows it: turned by its EXIF orientation, transparent parts white."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(Path(path).expanduser()) as stored,
        ):
            return _rgb(PIL.ImageOps.exif_transpose(stored))
    except PIL.Image.DecompressionBombError:
        raise InputError(
            f"{str(path)!r} has over {_MAX_PHOTO_PIXELS // 10**6} megapixels. Use a smaller copy."
        ) from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "not a picture, or a damaged one"
        raise InputError(
            f"Cannot read {str(path)!r}: {cause}. Give the path of a JPEG, PNG or WebP photo."
        ) from None


def _rgb(photo: PIL.Image.Image) -> Image:
    if photo.mode.startswith("I;16"):
        # Pillow clips 16-bit grey to white instead of scaling it.
        photo = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.has_transparency_data:
        paper = PIL.Image.new("RGBA", photo.size, "white")
        photo = PIL.Image.alpha_composite(paper, photo.convert("RGBA"))
    return np.array(photo.convert("RGB"))

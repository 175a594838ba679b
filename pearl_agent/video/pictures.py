"""Still pictures: shrinking, JPEG, and photos."""

import io
import re
import stat
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
from threadpoolctl import ThreadpoolController

from pearl_agent.errors import InputError
from pearl_agent.types import Image
from pearl_agent.video import light

PHOTO_ENDINGS = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff"),
    *(".heic", ".heif", ".hif", ".avif"),
)
"""In lower case. They tell a photo's path from other words; its content decides how it is read."""
MAX_PHOTO_BYTES = 100 * 10**6
MAX_PHOTO_PIXELS = 178 * 10**6
"""Just under where Pillow refuses to open a picture."""

_PHOTO_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "JPEG2000")
"""Not all of Pillow's: it hands some to other programs, and a photo may be an upload."""
_TAGS = re.compile(rb"(?s)colrnclx\0(.)\0(.)|\0\0\0\x04cICP(.)(.)")
"""The primaries and transfer of an AVIF or a PNG, which Pillow does not pass on."""
_HEADER_BYTES = 64 * 1024
_GLARE_SIDE = 64
_JPEG_QUALITY = 85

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
    """`decode_photo` of a file."""
    label = repr(str(path))
    try:
        file = Path(path).expanduser()
        if not stat.S_ISREG(file.stat().st_mode):
            raise InputError(f"{label} is not a file. Give the path of a photo.")
        with file.open("rb") as opened:
            data = opened.read(MAX_PHOTO_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "not a usable path"
        raise InputError(f"Cannot read {label}: {cause}. Give the path of a photo.") from None
    return decode_photo(data, label)


def decode_photo(data: bytes, label: str = "that photo") -> Image:
    """A photo as a viewer shows it: upright, in sRGB, transparent parts white.

    Raises InputError, which calls it `label`.
    """
    if len(data) > MAX_PHOTO_BYTES:
        raise _too_large(label, f"{MAX_PHOTO_BYTES // 10**6} MB")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(io.BytesIO(data), formats=_formats(data)) as photo,
        ):
            if photo.width * photo.height > MAX_PHOTO_PIXELS:
                raise PIL.Image.DecompressionBombError
            PIL.ImageOps.exif_transpose(photo, in_place=True)
            return _in_srgb(photo, data)
    except PIL.Image.DecompressionBombError:
        raise _too_large(label, f"{MAX_PHOTO_PIXELS // 10**6} megapixels") from None
    except Exception:  # Each decoder has errors of its own for damaged data.
        raise InputError(
            f"Cannot read {label}: not a picture, or a damaged one. "
            "Give a JPEG, HEIC, PNG, WebP or AVIF photo."
        ) from None


def _formats(data: bytes) -> tuple[str, ...]:
    if data[4:8] != b"ftyp":
        return _PHOTO_FORMATS
    import pillow_heif  # Most runs never need its libraries.

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return "AVIF", "HEIF"


def _too_large(label: str, limit: str) -> InputError:
    return InputError(f"Cannot read {label}: it is over the limit of {limit}. Use a smaller copy.")


def _in_srgb(photo: PIL.Image.Image, data: bytes) -> Image:
    primaries, transfer = _tags(photo, data)
    if (icc := photo.info.get("icc_profile")) and transfer not in light.HDR:
        # Viewers ignore a profile that is damaged, or is for another kind of picture.
        with suppress(PIL.ImageCms.PyCMSError):
            stored = photo if photo.mode == "CMYK" else PIL.Image.fromarray(_rgb(photo))
            srgb = PIL.ImageCms.createProfile("sRGB")
            change = PIL.ImageCms.buildTransform(io.BytesIO(icc), srgb, stored.mode, "RGB")
            return np.array(change.apply(stored))
        return _rgb(photo)
    if light.is_usual(transfer, primaries):
        return _rgb(photo)
    image, curve = _rgb(photo), light.curve(transfer)[::257]
    step = max(photo.size) // _GLARE_SIDE + 1
    glare = light.glare(curve[image[::step, ::step]]) if transfer in light.HDR else 1.0
    return light.in_strips(lambda it: light.shown(curve[it], transfer, primaries, glare), image)


def _tags(photo: PIL.Image.Image, data: bytes) -> tuple[int, int]:
    """The primaries and the transfer."""
    if tags := photo.info.get("nclx_profile"):
        return tags["color_primaries"], tags["transfer_characteristics"]
    if photo.format in ("AVIF", "PNG") and (match := _TAGS.search(data, 0, _HEADER_BYTES)):
        primaries, transfer = b"".join(match.groups(b""))
        return primaries, transfer
    return light.BT709, light.SRGB


def _rgb(photo: PIL.Image.Image) -> Image:
    if photo.mode.startswith("I;16"):
        # Pillow clips 16-bit grey to white instead of scaling it.
        photo = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.has_transparency_data:
        paper = PIL.Image.new("RGBA", photo.size, "white")
        photo = PIL.Image.alpha_composite(paper, photo.convert("RGBA"))
    return np.array(photo.convert("RGB"))

"""Video and photos, however their colours are stored, look as a player shows them."""

import io
import itertools
import struct
from contextlib import closing

import av
import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.PngImagePlugin
import pillow_heif
import pytest

from pearl_agent.types import Frame
from pearl_agent.video.opening import open_source
from pearl_agent.video.pictures import decode_photo
from pearl_agent.video.writing import write_mp4
from tests.video.cameras import RawCamera, endless

PATCHES = np.array([[200, 140, 110], [40, 110, 190], [60, 60, 60]])
STORED = {
    "HLG": (10, (9, 18, 9, 1), [526, 453, 561, 390, 628, 467, 248, 512, 512]),
    "HLG, 12 bit": (12, (9, 18, 9, 1), [2102, 1812, 2242, 1560, 2511, 1870, 991, 2048, 2048]),
    "HLG, 8 bit": (8, (9, 18, 9, 1), [131, 113, 140, 97, 157, 117, 62, 128, 128]),
    "PQ": (10, (9, 16, 9, 1), [463, 483, 537, 392, 572, 486, 296, 512, 512]),
    "PQ, full": (12, (9, 16, 9, 2), [1863, 1914, 2160, 1534, 2321, 1927, 1083, 2048, 2048]),
    "PQ, GBR": (10, (0, 16, 9, 2), [455, 403, 507, 389, 511, 339, 271, 271, 271]),
    "PQ, ICtCp": (10, (14, 16, 9, 1), [466, 461, 579, 404, 629, 426, 296, 512, 512]),
    "HLG, ICtCp": (10, (14, 18, 9, 1), [533, 453, 585, 409, 644, 428, 248, 512, 512]),
    "BT.2020": (10, (9, 14, 9, 1), [588, 443, 578, 431, 655, 461, 270, 512, 512]),
    "constant": (10, (10, 14, 9, 1), [535, 433, 618, 366, 697, 457, 179, 512, 512]),
    "derived": (10, (12, 1, 1, 1), [581, 435, 622, 411, 681, 376, 270, 512, 512]),
    "Display P3": (8, (1, 1, 12, 2), [151, 109, 154, 104, 171, 101, 60, 128, 128]),
    "DCI-P3": (10, (1, 1, 11, 1), [584, 443, 606, 420, 665, 410, 270, 512, 512]),
    "linear": (12, (1, 8, 1, 1), [1300, 1729, 2640, 723, 2744, 1772, 365, 2048, 2048]),
    "log": (10, (1, 10, 1, 1), [742, 452, 583, 569, 657, 314, 412, 512, 512]),
    "YCgCo": (8, (8, 1, 1, 1), [143, 122, 167, 113, 126, 64, 68, 128, 128]),
    "YCgCo, full": (8, (8, 1, 1, 2), [148, 120, 173, 112, 126, 53, 60, 128, 128]),
    "GBR": (10, (0, 1, 1, 2), [562, 441, 802, 441, 762, 160, 241, 241, 241]),
    "BT.709": (8, (1, 1, 1, 1), [145, 109, 156, 103, 170, 94, 68, 128, 128]),
    "BT.709, full": (8, (1, 1, 1, 2), [151, 106, 159, 101, 176, 89, 60, 128, 128]),
    "BT.601": (8, (6, 1, 1, 1), [149, 106, 156, 100, 174, 92, 68, 128, 128]),
}
"""Bits; matrix, transfer, primaries and range; and what FFmpeg's zscale makes of the patches."""


def write(path, bits, tags, codes, *, size=(96, 32), codec="ffv1", planes="444"):
    """Two frames of upright bars, one for each three of `codes`."""
    layout = (f"yuv{planes}p" if tags[0] else "gbrp") + (f"{bits}le" if bits > 8 else "")
    frame = av.VideoFrame(*size, layout)
    for plane, levels in zip(frame.planes, np.reshape(codes, (-1, 3)).T, strict=True):
        rows = np.frombuffer(plane, "<u2" if bits > 8 else "u1").reshape(plane.height, -1)
        rows[:, : plane.width] = levels[np.arange(plane.width) * len(levels) // plane.width]
    with av.open(str(path), "w") as container:
        options = (
            {"x265-params": "log-level=none:lossless=1:bframes=0"} if codec == "libx265" else {}
        )
        stream = container.add_stream(codec, 10, options)
        stream.width, stream.height, stream.pix_fmt = *size, layout
        for it in (stream.codec_context, frame):
            it.colorspace, it.color_trc, it.color_primaries, it.color_range = tags
        for frame.pts in range(2):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def first_shot(spec):
    with closing(open_source(spec)) as source:
        return next(source.shots())


def bars(image, count=3):
    columns = (np.arange(count) + 0.5) / count * image.shape[1]
    return image[len(image) // 2, columns.astype(int)].astype(int)


@pytest.mark.parametrize("kind", STORED)
def test_every_coding_gives_the_same_colours(kind, tmp_path):
    shot = first_shot(write(tmp_path / "a.mkv", *STORED[kind]))
    for image in (shot.image(96), shot.image(48), shot.thumbnail(18, 6)):
        assert bars(image) == pytest.approx(PATCHES, abs=4)
    assert bars(shot.grey(48)) == pytest.approx(PATCHES @ [0.299, 0.587, 0.114], abs=6)


def test_a_phones_hdr_is_right_live_and_when_written_out(tmp_path):
    for name in ("a.mov", "a.ts"):
        write(tmp_path / name, *STORED["HLG"], codec="libx265", planes="420")
    pieces = itertools.chain(
        [b"HTTP/1.0 200 OK\r\n\r\n"], endless((tmp_path / "a.ts").read_bytes())
    )
    with closing(RawCamera(lambda *_: pieces)) as camera:
        assert bars(first_shot(camera.url).image(96)) == pytest.approx(PATCHES, abs=4)
    for size in [(96, 32), (1280, 32)]:
        image = np.array(PIL.Image.fromarray(first_shot(tmp_path / "a.mov").image(96)).resize(size))
        write_mp4(tmp_path / "out.mp4", [Frame(0, image)] * 2, 10)
        assert bars(first_shot(tmp_path / "out.mp4").image(96)) == pytest.approx(PATCHES, abs=6)


def greys(path, codes):
    """The levels at which bars of PQ's grey are shown."""
    shot = first_shot(write(path, 10, STORED["PQ"][1], [(code, 512, 512) for code in codes]))
    levels = bars(shot.image(96), len(codes))
    assert (levels == levels[:, :1]).all()
    assert bars(shot.grey(96), len(codes)) == pytest.approx(levels[:, 0], abs=1)
    return levels[:, 0]


NITS = {0: 64, 100: 509, 203: 573, 400: 636, 1000: 723}


def test_up_to_white_hdr_is_shown_nearly_as_it_is(tmp_path):
    levels = greys(tmp_path / "a.mkv", [NITS[0], NITS[100], NITS[203]])
    assert levels == pytest.approx([0, 190, 238], abs=1)


def test_a_glaring_picture_keeps_its_highlights_apart(tmp_path):
    levels = greys(tmp_path / "a.mkv", NITS.values())
    assert levels[1] > 125 and levels[-1] > 215 and (np.diff(levels) > 20).all()


@pytest.mark.parametrize(
    ("kind", "tags", "size"),
    [
        ("BT.601", (2, 2, 2, 0), (96, 32)),
        ("BT.601", (3, 0, 3, 0), (96, 32)),
        ("BT.709", (2, 2, 2, 0), (1280, 32)),
        ("HLG", (2, 18, 2, 0), (96, 32)),
    ],
)
def test_missing_tags_are_guessed_as_players_do(kind, tags, size, tmp_path):
    bits, _, codes = STORED[kind]
    shot = first_shot(write(tmp_path / "a.mkv", bits, tags, codes, size=size))
    assert bars(shot.image(96)) == pytest.approx(PATCHES, abs=4)


@pytest.mark.parametrize("tags", [(1, 1, 1, 1), (1, 13, 1, 2), (5, 6, 5, 1), (2, 2, 2, 0)])
def test_ordinary_video_has_exactly_the_scalers_pixels(tags, tmp_path):
    codes = np.random.default_rng(0).integers(0, 256, 96)
    path = write(tmp_path / "a.mkv", 8, tags, codes, planes="420")
    with av.open(path) as container:
        frame, shot = next(container.decode(video=0)), first_shot(path)
    for layout, image in [("rgb24", shot.image(48)), ("gray", shot.grey(48))]:
        assert np.array_equal(
            image, frame.reformat(48, 16, layout, interpolation="AREA").to_ndarray()
        )


P3_PATCHES = np.array([[191, 143, 115], [60, 108, 184], [60, 60, 60]], np.uint8)


def photo(levels, kind, **options):
    buffer = io.BytesIO()
    image = PIL.Image.fromarray(np.tile(np.repeat(levels, 32, axis=0), (80, 1, 1)))
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(buffer, **options)
    else:
        image.save(buffer, kind, **options)
    return buffer.getvalue()


def display_p3_profile():
    """sRGB's profile with the corners of Display P3."""
    profile = bytearray(PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes())
    corners = [(0.5151, 0.2412, -0.0011), (0.292, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]
    for tag, corner in zip([b"rXYZ", b"gXYZ", b"bXYZ"], corners, strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(it * 65536) for it in corner))
    return bytes(profile)


@pytest.mark.parametrize("kind", ["HEIF", "JPEG", "AVIF", "PNG"])
def test_a_photos_profile_is_honoured_unless_it_is_damaged(kind):
    for profile, shown in [(display_p3_profile(), PATCHES), (b"damaged" * 30, P3_PATCHES)]:
        data = photo(P3_PATCHES, kind, icc_profile=profile, quality=95)
        assert bars(decode_photo(data)) == pytest.approx(shown, abs=4)


def test_a_photos_tags_are_honoured():
    chunks = PIL.PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([12, 13, 0, 1]))
    avif = photo(P3_PATCHES, "AVIF", quality=95).replace(b"nclx\0\1", b"nclx\0\x0c")
    heif = photo(P3_PATCHES, "HEIF", quality=95, color_primaries=12, transfer_characteristics=13)
    for data in (photo(P3_PATCHES, "PNG", pnginfo=chunks), avif, heif):
        assert bars(decode_photo(data)) == pytest.approx(PATCHES, abs=3)


def test_an_hdr_photo_of_ten_bits_is_tone_mapped():
    levels = np.reshape(STORED["PQ, GBR"][2], (3, 3))[:, [2, 0, 1]].astype("<u2") << 6
    rows, buffer = np.tile(np.repeat(levels, 32, axis=0), (80, 1, 1)), io.BytesIO()
    stored = pillow_heif.from_bytes("RGB;16", (96, 80), rows.tobytes())
    stored.save(buffer, quality=95, color_primaries=9, transfer_characteristics=16)
    assert bars(decode_photo(buffer.getvalue())) == pytest.approx(PATCHES, abs=8)

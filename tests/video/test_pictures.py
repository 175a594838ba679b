import io
import os
import random
from contextlib import suppress

import numpy as np
import PIL.Image
import pillow_heif
import pytest

from pearl_agent.errors import InputError
from pearl_agent.types import Frame
from pearl_agent.video import pictures
from pearl_agent.video.opening import open_source
from pearl_agent.video.pictures import decode_jpeg, decode_photo, encode_jpeg, read_photo, shrink
from pearl_agent.video.writing import write_mp4
from tests.video.footage import picture


def alike(image, expected):
    return image.shape == expected.shape and np.abs(image.astype(int) - expected).mean() < 6


def test_jpeg_keeps_the_picture():
    assert alike(decode_jpeg(encode_jpeg(picture()[:, ::-1])), picture()[:, ::-1])


def test_shrinking_keeps_the_shape_and_never_enlarges():
    assert shrink(picture(), 48).shape == (32, 48, 3)
    assert shrink(picture(), 500).shape == (64, 96, 3)
    assert shrink(picture()[:1], 8).shape == (1, 8, 3)


def test_a_photo_honours_its_orientation(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(picture())).save(tmp_path / "phone.jpg", exif=exif)
    assert alike(read_photo(tmp_path / "phone.jpg"), picture())


def saved(image, kind, **options):
    pillow_heif.register_heif_opener()
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(("kind", "tile"), [("HEIF", 0), ("HEIF", 64), ("AVIF", 0)])
def test_a_phones_photo_opens_upright_from_bytes_or_any_name(kind, tile, tmp_path, monkeypatch):
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", tile)
    exif, upright = PIL.Image.Exif(), picture(size=(150, 100))
    exif[0x0112] = 6
    data = saved(np.rot90(upright), kind, exif=exif.tobytes(), quality=90)
    assert b"irot" in data and (b"grid" in data) == bool(tile)
    (tmp_path / "misnamed.jpg").write_bytes(data)
    assert alike(decode_photo(data), upright)
    assert alike(read_photo(tmp_path / "misnamed.jpg"), upright)


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "JPEG", "PNG", "WEBP", "GIF"])
def test_a_damaged_photo_is_read_or_refused(kind):
    rng, whole = random.Random(0), saved(picture(), kind)
    with pytest.raises(InputError, match="damaged"):
        decode_photo(whole[: len(whole) // 2])
    for _ in range(40):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        with suppress(InputError):
            assert decode_photo(bytes(data)).shape[2:] == (3,)


def test_a_photo_past_a_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(pictures.MAX_PHOTO_BYTES * 20)
    with pytest.raises(InputError, match="limit of 100 MB"):
        read_photo(tmp_path / "huge.jpg")
    for side in (13_350, 60_000):
        with pytest.raises(InputError, match="limit of 178 megapixels"):
            decode_photo(b"P5 %d %d 255 " % (side, side))
    with pytest.raises(InputError, match="not a file"):
        read_photo(os.devnull)


@pytest.mark.parametrize(
    ("mode", "value", "shown"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 0x8000, 128), ("L", 7, 7)]
)
def test_other_kinds_of_photo_look_as_in_a_viewer(mode, value, shown, tmp_path):
    PIL.Image.new(mode, (4, 2), value).save(tmp_path / "photo.png")
    assert np.array_equal(read_photo(tmp_path / "photo.png"), np.full((2, 4, 3), shown))


@pytest.mark.parametrize(
    "content", [None, b"", b"words", encode_jpeg(picture())[:700]], ids=range(4)
)
def test_a_bad_photo_is_refused(content, tmp_path):
    if content is not None:
        (tmp_path / "photo.jpg").write_bytes(content)
    with pytest.raises(InputError, match=r"photo\.jpg"):
        read_photo(tmp_path / "photo.jpg")


@pytest.mark.parametrize("size", [(96, 64), (97, 65)])
def test_written_video_reads_back(size, tmp_path):
    frames = [Frame(index / 12.5, picture(1, index, size)) for index in range(25)]
    write_mp4(tmp_path / "out.mp4", iter(frames), 12.5)
    shots = list(open_source(tmp_path / "out.mp4").shots())
    assert [shot.time for shot in shots] == pytest.approx([frame.time for frame in frames])
    assert alike(shots[-1].image(200), frames[-1].image)

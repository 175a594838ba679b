"""The reader that finds pictures in a camera's bytes."""

import io
import random

import PIL.Image
import pytest

from pearl_agent.video import mjpeg
from tests.video.cameras import jpeg, part, with_thumbnail, without_tables
from tests.video.footage import picture


def saved(kind, **options):
    buffer = io.BytesIO()
    PIL.Image.fromarray(picture()).save(buffer, kind, **options)
    return buffer.getvalue()


PICTURES = [
    jpeg(),
    with_thumbnail(jpeg(1)),
    without_tables(jpeg(2)),
    jpeg().replace(b"\xff\xda", b"\0\0\xff\xff\xda"),
    saved("JPEG", progressive=True),
    saved("JPEG", restart_marker_blocks=1),
    saved("JPEG", comment=b"\xff\xd9 and \xff\xd8\xff"),
    saved("PNG"),
]
TOKENS = [b"\xff", b"\xff\xd8", b"\xff\xd9", b"\xff\xda", b"\xff\xe0", b"\0", b"\0\4", b"--a\r\n"]


def cut_up(data, rng):
    while data:
        size = rng.choice([1, 2, 3, 50, 5000])
        yield data[:size]
        data = data[size:]


@pytest.mark.parametrize("seed", range(30))
def test_pictures_are_found_whatever_lies_between_and_however_they_arrive(seed):
    rng = random.Random(seed)
    sent = rng.choices(PICTURES, k=8)
    gaps = [rng.randbytes(rng.randrange(200)) + rng.choice(TOKENS) for _ in sent]
    data = b"".join(gap + each for gap, each in zip(gaps, sent, strict=True))
    assert list(mjpeg.split(cut_up(data, rng))) == sent


def test_a_picture_cut_off_anywhere_seldom_costs_the_next_and_never_more():
    first, whole = jpeg(), jpeg(1)
    cuts = [part(first[:length]) + part(whole) * 2 for length in range(len(first))]
    kept = [list(mjpeg.split([data])).count(whole) for data in cuts]
    # A segment's length may by chance lead to a marker of the next picture.
    assert min(kept) >= 1 and kept.count(2) > 0.98 * len(kept)


def test_a_picture_is_handed_over_before_more_is_asked_for():
    chunks = iter([part(jpeg())[:-2], b"more"])
    assert next(mjpeg.split(chunks)) == jpeg()
    assert next(chunks) == b"more"


class Counted:
    """A pattern that adds up how many bytes it has been run over."""

    def __init__(self, pattern):
        self.pattern, self.match, self.bytes = pattern, pattern.match, 0

    def search(self, data, start, end=1 << 40):
        match = self.pattern.search(data, start, end)
        self.bytes += 1 + max(0, (match.end() if match else min(end, len(data))) - start)
        return match


@pytest.mark.parametrize("seed", range(60))
def test_any_bytes_are_read_in_linear_time_and_the_same_in_any_pieces(seed, monkeypatch):
    rng = random.Random(seed)
    unit = b"".join(rng.choices([*TOKENS, b"\xff\xd8\xff"], k=rng.randrange(1, 12)))
    data = (unit * 20_000)[:20_000]
    patterns = {name: Counted(getattr(mjpeg, name)) for name in ("START", "_MARKER")}
    for name, pattern in patterns.items():
        monkeypatch.setattr(mjpeg, name, pattern)
    found = list(mjpeg.split(cut_up(data, rng)))
    assert sum(pattern.bytes for pattern in patterns.values()) < 8 * len(data)
    assert found == list(mjpeg.split([data]))


@pytest.mark.parametrize("start", [b"", jpeg()[:-2], saved("PNG")[:-12]], ids=range(3))
def test_bytes_that_never_make_a_picture_end_at_the_limit(start):
    chunks = iter([start, *[bytes(10**6)] * 40])
    with pytest.raises(mjpeg.OversizeError):
        next(mjpeg.split(chunks))
    assert len(list(chunks)) >= 6

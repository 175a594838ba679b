"""HTTP cameras that send pictures: one after another (MJPEG), or one for each request."""

import re
import time
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from itertools import chain, islice

import av

from pearl_agent.errors import InputError
from pearl_agent.video import live, mjpeg, web
from pearl_agent.video.pictures import decode_photo
from pearl_agent.video.pixels import MAX_FRAME_SIDE, DecodedPixels, Geometry
from pearl_agent.video.source import ArrayPixels, Pixels

POLL_SECONDS = 0.5
_FRAME_SECONDS = 0.04
"""MJPEG states no rate. This is FFmpeg's guess at one."""
_FILM_PICTURES = 3
"""A still can have a second picture after it, such as a preview."""
_SNIFFED_BYTES = 4096
_CONTAINER = re.compile(
    rb"(?s)RIFF|.{4}(?:ftyp|moov|mdat|wide|free)|\x1aE\xdf\xa3|FLV|OggS|ID3|0&\xb2u|GIF8|G.{187}G"
)
"""Videos that may hold a JPEG near their start, or be called an image."""
_OTHER_STILL = re.compile(r"image/(?:webp|avif|hei|tiff|(?:x-ms-)?bmp)")
_TOO_LARGE = (
    f"its pictures are over the limit of {mjpeg.MAX_PICTURE_BYTES // 10**6} MB or "
    f"{MAX_FRAME_SIDE} pixels a side. Choose a lower resolution"
)


def opening_of(reply: web.Reply) -> bytes:
    """Enough of the body to tell what it is, left in place."""
    head = b""
    while len(head) < _SNIFFED_BYTES and not mjpeg.START.search(head) and (more := reply.peek()):
        head = more
    return head[:_SNIFFED_BYTES]


def has_pictures(reply: web.Reply, head: bytes) -> bool:
    is_said_to = reply.kind.startswith(("multipart", "image")) or "jpeg" in reply.kind
    if _CONTAINER.match(head):
        return bool(_OTHER_STILL.match(reply.kind))
    return is_said_to or bool(mjpeg.START.search(head))


def is_recording(reply: web.Reply) -> bool:
    """Whether pictures come as a file of some length, which is not said to be one still."""
    return bool(reply.length) and not reply.kind.startswith("image")


def is_film(reply: web.Reply) -> bool:
    """Uses the reply up to find out."""
    with closing(reply), suppress(mjpeg.OversizeError):
        return len(list(islice(mjpeg.split(reply), _FILM_PICTURES))) == _FILM_PICTURES
    return False


def feed(client: web.Client, reply: web.Reply) -> live.Feed:
    """Raises InputError unless the reply has a picture."""
    pictures = _pictures(reply)
    problem = "it sends no picture that can be decoded. Check the address in a browser"
    try:
        if first := next(pictures, None):
            return _feed(client, reply, first, pictures)
    except mjpeg.OversizeError:
        problem = _TOO_LARGE
    raise web.refusal(client.address, problem)


def _feed(
    client: web.Client, reply: web.Reply, first: Pixels, rest: Generator[Pixels]
) -> live.Feed:
    is_still, count = bool(reply.length), 0
    with closing(rest), suppress(mjpeg.OversizeError):
        for pixels in chain([first], () if is_still else rest):
            count += 1
            yield pixels, POLL_SECONDS if is_still else _FRAME_SECONDS
    if count < _FILM_PICTURES:
        yield from _polled(client)


def _polled(client: web.Client) -> live.Feed:
    """Such cameras are often busy or send half a picture, which is no disconnection yet."""
    asked = seen = time.monotonic()
    while time.monotonic() - seen < live.STALL_SECONDS:
        time.sleep(max(0.0, asked + POLL_SECONDS - time.monotonic()))
        asked = time.monotonic()
        with (
            suppress(InputError, mjpeg.OversizeError),
            closing(_pictures(reply := client.get())) as pictures,
        ):
            # It may be a stream after all, which broke off after its first picture.
            is_stream = reply.kind.startswith("multipart")
            for pixels in islice(pictures, None if is_stream else 1):
                seen = time.monotonic()
                yield pixels, _FRAME_SECONDS if is_stream else POLL_SECONDS


def _pictures(reply: web.Reply) -> Generator[Pixels]:
    """Raises OversizeError. The reply is closed when they end."""
    with closing(reply):
        for data in _whole(reply) if _OTHER_STILL.match(reply.kind) else mjpeg.split(reply):
            if pixels := _decode(data):
                yield pixels
                reply.extend()


def _decode(data: bytes) -> Pixels | None:
    with suppress(InputError, av.FFmpegError):
        if not data.startswith(b"\xff\xd8"):
            image = decode_photo(data)
            _check_size(*image.shape[:2])
            return ArrayPixels(image)
        # A new decoder for each, since one keeps the tables of a damaged picture.
        decoder = av.CodecContext.create("mjpeg", "r")
        decoder.thread_count = 1
        decoder.options = {
            "max_pixels": str(MAX_FRAME_SIDE**2),
            # With no end, it may be half a picture, which only strict decoding would notice.
            "err_detect": "0" if data.endswith(mjpeg.JPEG_END) else "explode",
        }
        for frame in decoder.decode(av.Packet(data)):
            _check_size(frame.width, frame.height)
            return DecodedPixels(frame, Geometry.of(None, frame))
    return None


def _check_size(*sides: int) -> None:
    if max(sides) > MAX_FRAME_SIDE:
        raise mjpeg.OversizeError


def _whole(chunks: Iterable[bytes]) -> list[bytes]:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > mjpeg.MAX_PICTURE_BYTES:
            raise mjpeg.OversizeError
    return [bytes(data)]

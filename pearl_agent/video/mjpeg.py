"""Finding the pictures in a camera's bytes, by the pictures' own structure.

Boundaries, part headers and stated lengths are too often wrong to be of use, so they are skipped
like any other junk.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

MAX_PICTURE_BYTES = 32 * 10**6
"""With whatever came between it and the picture before."""

START = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
JPEG_END = b"\xff\xd9"
_PNG_END = re.compile(rb"IEND\xaeB`\x82")
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
"""All but the restart markers, which belong to a scan's data."""
_BEGIN, _END, _SCAN = 0xD8, 0xD9, 0xDA
_LONGEST_MATCH = 16


class OversizeError(Exception):
    """More than `MAX_PICTURE_BYTES` came without making a picture."""


def split(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each JPEG or PNG, as soon as its last byte has come.

    A JPEG that lacks `JPEG_END`, and so may be cut short, follows when the next one begins.
    """
    window, position = _Window(iter(chunks)), 0
    with suppress(EOFError):
        while True:
            start = window.find(START, position)
            if window.data[start] == 0xFF:
                position, is_picture = _jpeg_end(window, start)
            else:
                position, is_picture = window.find(_PNG_END, start) + 8, True
            if is_picture:
                yield window.take(start, position)
                position = 0


class _Window:
    """The bytes since the last picture. Asking past the stream's end raises EOFError."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.data = bytearray()
        self._chunks = chunks

    def find(self, pattern: re.Pattern[bytes], position: int) -> int:
        while not (match := pattern.search(self.data, position)):
            position = max(position, len(self.data) - _LONGEST_MATCH)
            self.reach(len(self.data) + 1)
        return match.start()

    def reach(self, length: int) -> None:
        while len(self.data) < length:
            if len(self.data) > MAX_PICTURE_BYTES:
                raise OversizeError
            if (chunk := next(self._chunks, None)) is None:
                raise EOFError
            self.data += chunk

    def take(self, start: int, end: int) -> bytes:
        picture = bytes(self.data[start:end])
        del self.data[:end]
        return picture


def _jpeg_end(window: _Window, start: int) -> tuple[int, bool]:
    """Where to look on from, and whether a picture ends there.

    Segments are stepped over by their lengths, which hides the thumbnails inside them. No step
    goes back further than the last segment, so time grows with the bytes and no faster.
    """
    data, position, has_scan = window.data, start + 2, False
    with suppress(EOFError):
        while True:
            marker = window.find(_MARKER, position)
            code, body = data[marker + 1], marker + 4
            if code in (_BEGIN, _END):
                return marker + 2 * (code == _END), has_scan
            window.reach(body)
            position = marker + 2 + int.from_bytes(data[marker + 2 : body])
            has_scan = has_scan or code == _SCAN
            with suppress(EOFError):
                window.reach(position + 2)
            if _MARKER.match(data, position) or data.startswith(b"Exif", body):
                continue
            # If a picture begins inside it, the segment was cut short, or was never one.
            if inside := START.search(data, marker + 2, position + 2):
                return inside.start(), False
    return len(data), has_scan

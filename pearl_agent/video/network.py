"""RTSP and HTTP. FFmpeg's errors quote the URL with its password, so none leaves this module."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

import av
from av.container import InputContainer

from pearl_agent.errors import InputError
from pearl_agent.video.address import Address
from pearl_agent.video.file import FileSource
from pearl_agent.video.live import STALL_SECONDS, Feed, LiveSource
from pearl_agent.video.live_sound import LiveSound
from pearl_agent.video.pixels import DecodedPixels, Geometry
from pearl_agent.video.probing import video_tracks
from pearl_agent.video.sound import main_track
from pearl_agent.video.timeline import Packets, frame_period

_OPEN_SECONDS = 8.0
_FILE_READ_SECONDS = 30.0
_PLAYLISTS = ("hls", "dash")
_LIVE_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # Lost UDP packets smear the picture.
    "analyzeduration": "500000",  # Microseconds. The default holds the first picture for 5 s.
}
_FILE_OPTIONS = {
    "reconnect": "1",  # Servers hang up on a reader that pauses, and indexing pauses often.
    "reconnect_delay_max": "4",
}


def open_url(address: Address) -> FileSource | LiveSource:
    """A file if the server says how long it is, otherwise a live stream."""
    shown = address.shown
    container = _open_live(address)
    sized = container.format.name not in _PLAYLISTS and (container.size or 0) > 0
    if address.url.startswith("http") and (sized or container.duration):
        with container:
            fingerprint = _fingerprint(container, shown)
        return FileSource(
            lambda: _open(address, _FILE_OPTIONS, _FILE_READ_SECONDS),
            name=shown,
            location=shown,
            fingerprint=fingerprint,
        )
    sound = LiveSound()
    return LiveSource(
        _feed(container, shown, sound),
        lambda: _feed(_open_live(address), shown, sound),
        name=shown,
        location=shown,
        fingerprint=address.fingerprint,
        sound=sound,
    )


def _open_live(address: Address) -> InputContainer:
    return _open(address, _LIVE_OPTIONS, STALL_SECONDS)


def _open(address: Address, options: dict[str, str], patience: float) -> InputContainer:
    try:
        return av.open(
            address.url,
            container_options=options,
            timeout=(_OPEN_SECONDS, patience),
            metadata_errors="replace",
        )
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        problem = "access was refused. Check the user name and password"
    except av.error.ExitError:
        problem = "it does not answer. Check the address and that the stream is running"
    except av.error.InvalidDataError:
        problem = "it is not a video. Give the address of the stream, not of a page that shows it"
    except av.FFmpegError as error:
        problem = f"{error.strerror}. Check the address and that the stream is running"
    # Raised here, since even `from None` keeps the original as the error's context.
    raise InputError(f"Cannot open {address.shown}: {problem}.")


def _fingerprint(container: InputContainer, shown: str) -> str:
    opening = b""
    with suppress(av.FFmpegError):
        for packet in islice(container.demux(), 16):
            opening += bytes(packet)
    if not opening:
        # As with an MP4 whose index comes last, on a server that does not send byte ranges.
        raise InputError(f"{shown} cannot be played from its server. Download it first.")
    size = f"{container.size} {container.duration}".encode()
    return hashlib.sha256(size + opening).hexdigest()[:32]


def _feed(container: InputContainer, label: str, sound: LiveSound) -> Feed:
    with ExitStack() as on_refusal:
        on_refusal.enter_context(container)
        stream = video_tracks(container, label)[0]
        on_refusal.pop_all()
    track = main_track(container)
    sound.is_there = bool(track and track.codec_context)
    tracks = (stream, track) if track and sound.is_there else (stream,)
    return _pictures(container, stream, _until_stalled(container.demux(tracks), sound))


def _pictures(container: InputContainer, stream: av.VideoStream, packets: Packets) -> Feed:
    period, geometry = frame_period(stream), None
    # A playlist delivers seconds of video at once, of which only the last frame would be seen.
    paced, due = container.format.name in _PLAYLISTS, time.monotonic()
    with container, suppress(av.FFmpegError):
        for packet in packets:
            try:
                frames = packet.decode()
            except av.error.InvalidDataError:
                continue  # Usual on joining between keyframes.
            for frame in frames:
                if paced:
                    time.sleep(max(0.0, due - time.monotonic()))
                    due = max(due + period, time.monotonic() - STALL_SECONDS)
                geometry = geometry or Geometry.of(stream, frame)
                yield DecodedPixels(frame, geometry), period


def _until_stalled(packets: Iterator["av.Packet[Any]"], sound: LiveSound) -> Packets:
    """The picture's. On timing out, FFmpeg hands over one that it held, as if it were back."""
    asked = time.monotonic()
    for packet in packets:
        if time.monotonic() - asked >= STALL_SECONDS:
            return
        if packet.stream.type == "audio":
            sound.offer(packet)
        else:
            yield packet
            asked = time.monotonic()

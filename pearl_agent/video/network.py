"""RTSP and HTTP. FFmpeg's errors quote the URL with its password, so none leaves this module."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import islice
from typing import Any

import av
from av.container import InputContainer

from pearl_agent.errors import InputError
from pearl_agent.video import stills, web
from pearl_agent.video.address import Address
from pearl_agent.video.file import FileSource
from pearl_agent.video.live import STALL_SECONDS, Feed, LiveSource
from pearl_agent.video.live_sound import LiveSound
from pearl_agent.video.pixels import FULL_HD, DecodedPixels, Geometry
from pearl_agent.video.probing import video_tracks
from pearl_agent.video.sound import main_track
from pearl_agent.video.timeline import Packets, frame_period

_FILE_READ_SECONDS = 30.0
_PLAYLISTS = ("hls", "dash")
_NEEDS_ADDRESS = re.compile(rb"\W*(?:#EXTM3U|<|v=0)")
"""Text that lists other addresses, which FFmpeg has to fetch for itself."""
_LIVE_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # Lost UDP packets smear the picture.
    "analyzeduration": "500000",  # Microseconds. The default holds the first picture for 5 s.
}
_PIPED_OPTIONS = _LIVE_OPTIONS | {"protocol_whitelist": "none"}
"""With no URL to go by, FFmpeg would let a stream name files on this machine."""
_FILE_OPTIONS = {
    "reconnect": "1",  # Servers hang up on a reader that pauses, and indexing pauses often.
    "reconnect_delay_max": "4",
}


def open_url(address: Address) -> FileSource | LiveSource:
    """A file if the server says how long it is, otherwise a live stream."""
    shown, sound, client = address.shown, LiveSound(), web.Client(address)

    def reconnect() -> Feed:
        found = _connect(client, sound)
        return _feed(found, shown, sound) if isinstance(found, InputContainer) else found

    found = _connect(client, sound)
    if isinstance(found, InputContainer):
        with found:
            fingerprint = _fingerprint(found, shown)
        return FileSource(
            lambda: _open(address, _FILE_OPTIONS, _FILE_READ_SECONDS),
            name=shown,
            location=shown,
            fingerprint=fingerprint,
        )
    return LiveSource(
        found, reconnect, name=shown, location=shown, fingerprint=address.fingerprint, sound=sound
    )


def _connect(client: web.Client, sound: LiveSound) -> InputContainer | Feed:
    """A file's container, or a stream's feed.

    A stream is read from the connection that showed what it is, as a camera may allow only one.
    """
    address = client.address
    if address.is_web:
        reply = client.get()
        head = stills.opening_of(reply)
        if stills.has_pictures(reply, head):
            if not stills.is_recording(reply):
                return stills.feed(client, reply)
            if not stills.is_film(reply):
                return stills.feed(client, client.get())
        elif reply.length is None and not _NEEDS_ADDRESS.match(head):
            with ExitStack() as unless_handed_on:
                unless_handed_on.callback(reply.close)
                container = _open(address, _PIPED_OPTIONS, STALL_SECONDS, reply)
                if not container.duration:
                    feed = _feed(container, address.shown, sound)
                    unless_handed_on.pop_all()
                    return _piped(feed, reply)
                container.close()
        reply.close()
    container = _open(address, _LIVE_OPTIONS, STALL_SECONDS)
    is_sized = container.format.name not in _PLAYLISTS and (container.size or 0) > 0
    if address.is_web and (is_sized or container.duration):
        return container
    return _feed(container, address.shown, sound)


def _piped(feed: Feed, reply: web.Reply) -> Feed:
    with closing(reply), closing(feed):
        for picture in feed:
            yield picture
            reply.extend()


def _open(
    address: Address, options: dict[str, str], patience: float, reply: web.Reply | None = None
) -> InputContainer:
    if address.is_web and "http_proxy" in os.environ and web.is_nearby(address.host):
        options = options | {"http_proxy": "none"}
    try:
        return av.open(
            reply or address.url,
            "r",
            container_options=options,
            timeout=(web.ANSWER_SECONDS, patience),
            metadata_errors="replace",
        )
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        problem = web.REFUSED
    except av.error.ExitError:
        problem = web.SILENT
    except av.error.InvalidDataError:
        problem = web.NO_VIDEO
    except av.FFmpegError as error:
        problem = web.failed(error.strerror)
    # Raised here, since even `from None` keeps the original as the error's context.
    raise web.refusal(address, problem)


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
    if 0 < stream.width * stream.height <= FULL_HD:
        stream.thread_count = 1  # Or each camera would have an idle thread for every core.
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

"""Subtitles as utterances. FFmpeg reads every format, inside a video or in a file of their own."""

import io
import logging
import math
import re
from bisect import bisect_right, insort
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import av
import chardet
from av.container import InputContainer
from av.stream import Disposition

from pearl_agent import files
from pearl_agent.errors import InputError
from pearl_agent.types import Utterance
from pearl_agent.video.sound import main_track

logger = logging.getLogger(__name__)

_Read = Iterator[tuple[float, Utterance | None]]
"""How far the reading has come, and any cue found there."""

_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
_PARTIAL = re.compile(r"\b(forced|foreign|signs?|commentary)\b", re.IGNORECASE)
"""Subtitles so marked do not have the dialogue."""
_BRIEFEST = 0.05
"""Seconds. Captions that roll use a shorter cue to move a line up."""
_LONGEST = 60.0
_INTERLEAVING = 2.0
_DRAWING = re.compile(r"\{(?=[^{}]*\\p[1-9])[^{}]*\}.*?(\{(?=[^{}]*\\p0)[^{}]*\}|$)")
_TIME = r"((?:\d+:)?\d\d?:\d\d?(?:[,.]\d+|:\d{3})?)"
_TIMING = re.compile(rf"{_TIME} *-+> *{_TIME}(?!\S)")
_END = attrgetter("end")


class Cues:
    """Reads only as far as it is asked to, since a track is spread over its whole video."""

    def __init__(self, read: _Read, label: str) -> None:
        self.label = label
        self._read, self._clock = read, -math.inf
        self._cues: list[Utterance] = []

    def ending(self, after: float, until: float) -> list[Utterance]:
        while self._clock < until + _INTERLEAVING:
            self._clock, cue = next(self._read, (math.inf, None))
            if cue and cue.end > 0:
                insort(self._cues, cue, key=_END)
        return self._between(after, until)

    def showing(self, time: float) -> list[Utterance]:
        """Of those read so far. Any thread may call this."""
        return [cue for cue in self._between(time, time + _LONGEST) if cue.start <= time]

    def close(self) -> None:
        if isinstance(self._read, Generator):
            self._read.close()

    def _between(self, after: float, until: float) -> list[Utterance]:
        cues = self._cues
        return cues[bisect_right(cues, after, key=_END) : bisect_right(cues, until, key=_END)]


def read_subtitles(path: Path, origin: float = 0.0) -> Cues:
    """`origin` is the time that the file gives to the video's first frame."""
    label = repr(str(path))
    text = _tidied(_text_of(files.read_bytes(path, files.SUBTITLES), label))
    # Left to guess, FFmpeg would stumble on a title, and would follow a playlist's links.
    if header := re.search(r"^\[(Script Info|Events)\]", text, re.MULTILINE | re.IGNORECASE):
        kind, text = "ass", text[header.start() :]
    else:
        text = _retimed(text, label)
        header = re.search(r"^WEBVTT", text, re.MULTILINE)
        kind, text = ("webvtt", text[header.start() :]) if header else ("srt", text)
    read = []
    with suppress(av.FFmpegError), av.open(io.BytesIO(text.encode()), "r", kind) as container:
        read = [each for each in _cues(container, 0, None, origin) if each[1]]
    if not read:
        raise InputError(f"{label} holds no subtitles. Give an SRT, WebVTT or ASS file.")
    return Cues(iter(read), label)


def beside(video: Path, language: str | None) -> list[Path]:
    """The files named for a video, such as movie.srt or movie.en.vtt, the likeliest first."""
    stem, found = video.stem.casefold(), []
    with suppress(OSError):
        near = sorted(filter(Path.is_file, video.parent.iterdir()))
        others = {file.stem.casefold() for file in near if file.suffix == video.suffix} - {stem}
        for file in near:
            name = f"{file.stem.casefold()}."
            tags = name.removeprefix(f"{stem}.")
            if tags == name or file.suffix.lower() not in _SUFFIXES or _PARTIAL.search(tags):
                continue
            # movie.2.srt belongs to movie.2.mp4, if there is one.
            stems = {name[:at] for at in range(len(stem) + 1, len(name)) if name[at] == "."}
            if not stems & others:
                found.append((bool(tags), not (language and tags[:2] == language[:2]), file))
    return [file for *_, file in sorted(found)]


def embedded(connect: Callable[[], InputContainer], picture: int, origin: float) -> Cues | None:
    """The text track in the language that is spoken, or else the default one."""
    with connect() as container:
        spoken = sound.language if (sound := main_track(container)) else None
        ranked = sorted(
            (track.language != spoken, not track.disposition & Disposition.default, track.index)
            for track in container.streams.subtitles
            if track.codec_context is not None
            and track.codec_context.codec.text_sub
            and not track.disposition & (Disposition.forced | Disposition.comment)
            and not _PARTIAL.search(track.metadata.get("title", ""))
        )

    def read() -> _Read:
        # The picture's reader reports a container that breaks off.
        with connect() as container, suppress(av.FFmpegError):
            yield from _cues(container, ranked[0][-1], picture, origin)

    return Cues(read(), "the video") if ranked else None


def _text_of(data: bytes, label: str) -> str:
    """SRT has no encoding of its own, and is as often in a Windows code page as in UTF-8."""
    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=len(data) + 1,
    )["encoding"]
    text = data.decode(encoding or "utf-8", "replace")
    if encoding and not encoding.lower().startswith("utf") and not text.isascii():
        logger.warning("Reading %s as %s. If letters are wrong, save it as UTF-8.", label, encoding)
    return text


def _tidied(text: str) -> str:
    text = files.without_controls("\n".join(text.splitlines()))  # FFmpeg would stop at a NUL.
    # YouTube begins a cue with a line of one space. Anywhere else such a line ends the cue.
    text = re.sub(r"(?m)^(?=.*-->)(.*\n) \n", r"\1", text)
    return "".join(f"{line.strip()}\n" for line in text.split("\n"))


def _retimed(text: str, label: str) -> str:
    """With times in the one form that FFmpeg reads. It would drop the other cues in silence."""
    lines, skipped = text.split("\n"), []
    for index, line in enumerate(lines):
        if re.match(r"[\d:,. -]+->", line) and ":" in line:
            match = _TIMING.match(line)
            start, end = map(_stamp, match.groups()) if match else ("00:00:00.000",) * 2
            lines[index] = f"{start} --> {max(start, end)}"
            skipped += [index + 1] * (end <= start)
    if skipped:
        more = f" and {len(skipped) - 1} more" if skipped[1:] else ""
        logger.warning(
            "Leaving out the cue at line %d of %s%s: bad times.", skipped[0], label, more
        )
    return "\n".join(lines)


def _stamp(time: str) -> str:
    *parts, fraction = re.split("[:,.]", time if re.search(r"[,.]|:\d{3}", time) else f"{time}.")
    return ":".join(part.zfill(2) for part in ["", *parts][-3:]) + f".{fraction:0<3.3}"


def _cues(container: InputContainer, index: int, picture: int | None, origin: float) -> _Read:
    """The picture's packets tell how far the reading is where there are no cues."""
    tracks = tuple(container.streams[each] for each in (index, picture) if each is not None)
    last, above = Utterance(0, 0, ""), ""
    for packet in container.demux(tracks):
        if packet.pts is None:
            continue
        start = round(float(packet.pts * packet.time_base) - origin, 6)
        length = float((packet.duration or 0) * packet.time_base)
        lines = _lines(packet) if packet.stream.index == index and length >= _BRIEFEST else []
        if len(lines) > 1 and lines[0] == above and start - last.end < _BRIEFEST:
            del lines[0]  # Captions that roll show the line before once more.
        cue = Utterance(max(0.0, start), round(start + length, 6), " ".join(lines))
        # Typeset lines come in several layers.
        is_new = cue != last and any(map(str.isalnum, cue.text))
        if is_new:
            last, above = cue, lines[-1]
        yield start, cue if is_new else None


def _lines(packet: "av.Packet[Any]") -> list[str]:
    """Every decoder gives an event of ASS, whose ninth field is the text."""
    try:
        events = [each.ass.decode(errors="replace") for each in packet.decode()]
    except av.FFmpegError:
        return []
    text = r"\N".join(event.split(",", 8)[-1] for event in events)
    if packet.stream.codec_context.name in {"ass", "ssa"}:
        text = re.sub(r"\{[^{}]*\}", "", _DRAWING.sub("", text)).replace(r"\n", " ")
    else:
        text = re.sub(r"\{\\[^{}]*\}", "", text.replace(r"\{{}", "{"))
        text = re.sub("\\\\([{}])|\u2060", r"\1", text)
    lines = (" ".join(line.split()) for line in text.replace(r"\h", " ").split(r"\N"))
    return list(filter(None, lines))

"""Where a source's speech comes from: subtitles if it has any, or else its sound."""

import logging
import math
from functools import partial
from pathlib import Path

from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.ingest.hearing import FileHearing, Hearing, LiveHearing, Place, SubtitleHearing
from pearl_agent.ingest.listener import Listener
from pearl_agent.memory import Memory, Stream
from pearl_agent.perception.speech import Scribe
from pearl_agent.perception.voices import LONGEST
from pearl_agent.video.file import FileSource
from pearl_agent.video.live import LiveSource
from pearl_agent.video.source import Source
from pearl_agent.video.subtitles import Cues, beside, read_subtitles

log = logging.getLogger(__name__)

_LAST_FRAME = 0.05
_LINGERING = 5.0
"""Seconds for which transcribed words stay up, since they come only after they were said."""


class Ears:
    """Made before any model or memory is opened, so that bad subtitles are refused at once."""

    def __init__(self, source: Source | None, settings: Settings) -> None:
        is_deaf = settings.method == "paper"
        is_off = _is_off(settings.speech_model)
        self._source = None if is_deaf or (is_off and not settings.subtitles) else source
        self._transcribes, self._may_listen = not is_off, settings.listen
        self._cues = _subtitles(self._source, settings.subtitles)
        if settings.listen and (is_deaf or is_off):
            cause = "--method paper is deaf" if is_deaf else "--speech-model is off"
            raise InputError(f"--listen can hear nothing, because {cause}. Leave out one of them.")

    @property
    def listening(self) -> bool:
        source = self._source
        return isinstance(source, LiveSource) and source.sound.is_on and source.sound.is_there

    def listener(self, memory: Memory, stream: Stream, scribe: Scribe) -> Listener | None:
        source, store = self._source, partial(memory.add_speech, stream)
        hearing: Hearing
        if self._cues:
            hearing = SubtitleHearing(self._cues, store, memory.heard(stream))
        elif isinstance(source, FileSource) and self._transcribes and source.soundtrack:
            hearing = FileHearing(source.soundtrack, scribe, store, memory.heard(stream))
        elif isinstance(source, LiveSource) and self._may_listen:
            return Listener(LiveHearing(source, scribe, store))
        else:
            return None
        if not (covered := memory.covered(stream)):
            return Listener(hearing)
        reach, duration = covered[-1][1], source and source.duration
        is_whole = duration and reach >= duration - _LAST_FRAME
        return Listener(hearing, Place(reach, end=reach if is_whole else math.inf))

    def caption(self, memory: Memory, stream: Stream, time: float) -> str:
        """Footage that is played again has its words on screen while they are being said."""
        if not self._source:
            return ""
        if self._cues and (cues := self._cues.showing(time)):
            return "\n".join(cue.text for cue in cues)
        since = time if self._cues else time - _LINGERING
        said = memory.view(stream, time + LONGEST).speech(since, time)
        said = [each for each in said if each.end > since]
        return said[-1].text if said else ""


def _subtitles(source: Source | None, named: Path | None) -> Cues | None:
    if source is None or _is_off(named):
        return None
    if not isinstance(source, FileSource):
        if named:
            raise InputError("--subtitles goes with a video file. For a camera, use --listen.")
        return None
    if named:
        return read_subtitles(named, source.lead)
    if "://" not in source.location:
        for path in beside(Path(source.location), source.language):
            try:
                cues = read_subtitles(path, source.lead)
            except InputError as error:
                log.warning("%s Going on without it.", error)
            else:
                log.info("Taking speech from the subtitles in %s.", cues.label)
                return cues
    if track := source.subtitle_track():
        log.info("Taking speech from the video's subtitles.")
    return track


def _is_off(setting: str | Path | None) -> bool:
    return str(setting).strip().lower() == "off"

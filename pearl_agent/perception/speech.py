"""From voices to utterances: each is transcribed once, and kept if it is believable."""

import math
from collections import deque
from collections.abc import Callable

from pearl_agent.models.interface import PLAIN_LANGUAGE, Transcriber, Transcript
from pearl_agent.models.small.voice import VoiceDetector
from pearl_agent.perception.voices import Cutter, Voice
from pearl_agent.types import Utterance

_BELIEVABLE, _TRUSTED = -2.0, -1.2
"""The credit that words need to be kept, and to be shown to the model with the next voice."""
_CONTEXT_SECONDS = 60.0
_SHORT_LINE = 15
"""Letters. People do say such a line twice."""


class Scribe:
    """One for each stream. `model` is first called when there is a voice."""

    def __init__(self, model: Callable[[], Transcriber]) -> None:
        self._model = model
        self._plain: deque[tuple[str, float]] = deque(maxlen=12)
        """The language and length of the last lines that left no doubt of their language."""
        self._trusted: deque[tuple[str, Utterance]] = deque(maxlen=12)

    def cutter(self, start: float) -> Cutter:
        return Cutter(start, VoiceDetector())

    def write(self, voices: list[Voice]) -> list[Utterance]:
        return [utterance for voice in voices if (utterance := self._write(voice))]

    def _write(self, voice: Voice) -> Utterance | None:
        before = self._before(voice.start)
        heard = self._model().transcribe(voice.samples, self._spoken(), before)
        credit, is_repeat = _credit(heard), heard.text in before.get(heard.language, "")
        # Where it cannot make a voice out, it is apt to copy a sentence from what it was shown.
        needed = _TRUSTED if is_repeat and len(heard.text) > _SHORT_LINE else _BELIEVABLE
        if credit < needed or not any(map(str.isalnum, heard.text)):
            return None
        utterance = Utterance(voice.start, voice.end, heard.text)
        if heard.language_chance >= PLAIN_LANGUAGE:
            self._plain.append((heard.language, voice.end - voice.start))
        # One invention in the context breeds more, and so does a line that is there twice.
        if credit >= _TRUSTED and not is_repeat:
            self._trusted.append((heard.language, utterance))
        return utterance

    def _spoken(self) -> dict[str, float]:
        spoken: dict[str, float] = {}
        for language, seconds in self._plain:
            spoken[language] = spoken.get(language, 0.0) + seconds
        return spoken

    def _before(self, time: float) -> dict[str, str]:
        texts: dict[str, str] = {}
        for language, utterance in self._trusted:
            if time - _CONTEXT_SECONDS <= utterance.end <= time:
                texts[language] = f"{texts.get(language, '')} {utterance.text}".lstrip()
        return texts


def _credit(heard: Transcript) -> float:
    """The log of the chance that it is speech, in that language, and that a token of it is right.

    Whisper writes something for a laugh, a creak or a trumpet too, but doubts one of the three.
    """
    return heard.sureness + math.log(max((1 - heard.silence) * heard.language_chance, 1e-9))

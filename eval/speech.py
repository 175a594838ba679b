"""Measures hearing, on synthesised speech under music and noise.

    pip install -e ".[speech-bench]"
    python -m pearl_agent.eval.speech ROW... [--video VIDEO] [--music FILE...]

The rows `delay` and `pace` are timed, and show the pictures of VIDEO over and over.
"""

import argparse
import json
import statistics
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import resample_poly

from pearl_agent.assistant import Assistant
from pearl_agent.config import Settings
from pearl_agent.eval.speech_sounds import RATE, Wave, dialogue, music, noise
from pearl_agent.ingest.hearing import FileHearing, Place
from pearl_agent.perception.speech import Scribe
from pearl_agent.session.script import play
from pearl_agent.toolkit import Models
from pearl_agent.types import Frame, Utterance
from pearl_agent.video.file import FileSource
from pearl_agent.video.opening import open_source
from pearl_agent.video.pixels import MAX_FRAME_SIDE
from pearl_agent.video.sound import FOR_MODELS, FOR_PEOPLE, Samples, Tape
from pearl_agent.video.writing import write_mp4

Figures = dict[str, object]

_LOUDNESS = 0.05
_BACKGROUNDS = {"music and noise": -12, "loud music and noise": -3}
"""Decibels, beside the voices."""
_FILM_PAUSES = (0.3, 0.5, 0.8, 1.2, 2.0, 3.0)
_BUSY_PAUSES = (0.3, 0.5, 0.7)
_TICK = 1 / 30


class Bench:
    def __init__(self, scratch: Path, video: Path | None, recordings: Sequence[Path]) -> None:
        self._scratch, self._video, self._recordings = scratch, video, recordings
        self._settings = Settings()
        self._models = Models(self._settings)

    def errors(self) -> Figures:
        """Word error rates in percent, beside those of transformers' own way with a long file."""
        import jiwer
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        from pearl_agent.models import hub

        name = self._settings.speech_model or self._models.profile.speech
        processor = hub.load(WhisperProcessor, name)
        model = hub.load(WhisperForConditionalGeneration, name).float()
        voices, lines = dialogue(_FILM_PAUSES)
        plain = processor.tokenizer.normalize
        said = plain(" ".join(line.text for line in lines))
        figures: Figures = {"model": name, "words": len(said.split())}
        for background, decibels in _BACKGROUNDS.items():
            path = self._film(self._mixed(voices, decibels), None)
            with closing(_file(path).soundtrack.tape(0, FOR_MODELS)) as tape:  # type: ignore[union-attr]
                samples = tape.take(len(voices) / RATE).samples[:, 0] / 32768
            whole = processor(
                samples,
                sampling_rate=RATE,
                return_tensors="pt",
                truncation=False,
                return_attention_mask=True,
            )
            tokens = model.generate(**whole, return_timestamps=True)
            texts = {
                "as it plays": " ".join(each.text for each in self._heard(path)),
                "whole file": processor.decode(tokens[0], skip_special_tokens=True),
            }
            figures[background] = {
                way: round(100 * jiwer.wer(said, plain(text)), 1) for way, text in texts.items()
            }
        return figures

    def invented(self) -> Figures:
        """What is heard in a minute of silence, three of noise, four of music and two of both."""
        minute = 60 * RATE
        tune, din = music(6 * minute, self._recordings), noise(5 * minute)
        both = (tune[4 * minute :] + din[3 * minute :]) / 2**0.5
        wave = np.concatenate([np.zeros(minute), din[: 3 * minute], tune[: 4 * minute], both])
        texts = [each.text for each in self._heard(self._film(wave * _LOUDNESS, None))]
        return {"words": len(" ".join(texts).split()), "texts": texts}

    def delay(self) -> Figures:
        """Seconds from the end of a line until a turn would know it, while the video plays."""
        voices, lines = dialogue(_FILM_PAUSES)
        known: dict[tuple[float, float], float] = {}
        with self._assistant(voices, "delay") as assistant:
            began = time.monotonic()
            while not assistant.ended or time.monotonic() - began < lines[-1].end + 10:
                assistant.advance(time.monotonic() - began, wait=False)
                for each in assistant.moment().view.speech():
                    known.setdefault((each.start, each.end), time.monotonic() - began)
                time.sleep(_TICK)
        delays = [
            min(times) - line.end
            for line in lines
            if (
                times := [at for (start, end), at in known.items() if start < line.end <= end + 0.3]
            )
        ]
        return {
            "median": round(statistics.median(delays), 2),
            "worst": round(max(delays), 2),
            "within 3 s": sum(delay <= 3 for delay in delays),
            "heard": len(delays),
            "lines": len(lines),
        }

    def pace(self) -> Figures:
        """Seconds of video indexed in a second, as by `pearl index`, when the talk never stops."""
        voices, _ = dialogue(_BUSY_PAUSES)
        with self._assistant(voices, "pace") as assistant:
            began = time.monotonic()
            play(assistant, float("inf"), lambda _: None)
            assistant.flush()
            pace = len(voices) / RATE / (time.monotonic() - began)
            return {"pace": round(pace, 2), "utterances": len(assistant.memory.speech())}

    def _assistant(self, voices: Wave, name: str) -> Assistant:
        """With its models loaded."""
        path = self._film(self._mixed(voices, _BACKGROUNDS["music and noise"]), self._video)
        self._models.transcriber.transcribe(np.zeros(RATE, np.float32), {}, {})
        settings = self._settings.model_copy(update={"memory": self._scratch / name})
        return Assistant(path, settings=settings, models=self._models, load="indexing")

    def _mixed(self, voices: Wave, decibels: float) -> Wave:
        background = (music(len(voices), self._recordings) + noise(len(voices))) / 2**0.5
        return np.asarray((voices + background * 10 ** (decibels / 20)) * _LOUDNESS)

    def _heard(self, path: Path) -> list[Utterance]:
        source, heard = _file(path), list[Utterance]()
        assert source.soundtrack and source.duration
        scribe = Scribe(lambda: self._models.transcriber)
        hearing = FileHearing(source.soundtrack, scribe, lambda *it: heard.extend(it[2]), [])
        with closing(hearing):
            while hearing.step(Place(reach=source.duration, end=source.duration)):
                pass
        return heard

    def _film(self, wave: Wave, video: Path | None) -> Path:
        def pieces() -> Generator[Samples]:
            louder = resample_poly(wave, FOR_PEOPLE.rate, RATE).clip(-1, 1) * 32767
            yield from np.array_split(
                np.stack([louder.astype(np.int16)] * 2, axis=1), len(wave) // RATE
            )
            yield from repeat(np.zeros((RATE, 2), np.int16))

        path, fps = self._scratch / "film.mp4", 30 if video else 1
        frames = _pictures(video) if video else repeat(Frame(0, np.zeros((64, 64, 3), np.uint8)))
        write_mp4(
            path, islice(frames, len(wave) * fps // RATE + 1), fps, Tape(pieces(), 0, FOR_PEOPLE)
        )
        return path


def _file(path: Path) -> FileSource:
    source = open_source(path)
    assert isinstance(source, FileSource)
    return source


def _pictures(video: Path) -> Iterator[Frame]:
    with closing(open_source(video)) as source:
        while True:
            yield from (Frame(shot.time, shot.image(MAX_FRAME_SIDE)) for shot in source.shots())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pearl_agent.eval.speech")
    parser.add_argument("rows", nargs="+", choices=("errors", "invented", "delay", "pace"))
    parser.add_argument("--video", type=Path, help="about a minute of 720p, at 30 frames a second")
    parser.add_argument("--music", type=Path, nargs="+", default=[], help="with no singing")
    args = parser.parse_args()
    if {"delay", "pace"} & set(args.rows) and not args.video:
        parser.error("delay and pace need --video")
    with TemporaryDirectory(prefix="pearl-speech-") as scratch:
        bench = Bench(Path(scratch), args.video, args.music)
        for row in args.rows:
            print(json.dumps({row: getattr(bench, row)()}, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()

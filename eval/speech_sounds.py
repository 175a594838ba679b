"""Test sound for the speech benchmark: synthesised voices, music and noise, the same each time."""

import random
from collections.abc import Sequence
from pathlib import Path

import av
import huggingface_hub
import numpy as np
from numpy.typing import NDArray
from scipy.signal import fftconvolve, lfilter, resample_poly

from pearl_agent.types import Utterance
from pearl_agent.video.sound import FOR_MODELS, Mixer

Wave = NDArray[np.float64]
RATE = FOR_MODELS.rate

_VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "en/en_US/john/medium/en_US-john-medium",
)
_LINES = """
Where were you last night? | At the station, waiting for the late train. | You should have called.
I tried, but the line was dead. | Look out! | What was that? | Something hit the roof.
Stay here and keep the door locked until I come back. | No. | I am not letting you go alone.
Fine, then bring the lamp. | The bridge is gone, so we will have to follow the river north.
How far is it? | Two days, if the weather holds. | Come on. | Wait for me!
Good morning, everyone, and thank you for coming at such short notice.
The first thing on the list is the budget, which is late again, and the second is the new kitchen.
Can you hear me at the back? | We spent more on travel than we planned, mostly in the spring.
Who approved that? | I did. | Well, it cannot happen again. | Let us move on.
When water freezes it takes up more room, and that is why a pipe can burst on a cold night.
The same force, repeated every winter for thousands of years, will split a mountain.
Any questions? | Yes, does salt make a difference? | It does, and we will measure that on Friday.
Have you seen my keys? | They are under the newspaper. | Thanks. | Do not forget to feed the cat.
She said that she would be home before dark, but nobody has seen her since lunch.
Call the doctor. | Is he breathing? | I think so. | Help me lift him onto the table.
I never wanted any of this, and you know it. | Then why did you sign the letter?
Because they promised to leave the farm alone. | I am sorry. | It is too late for that. | Goodbye.
"""
LINES = [line.strip() for row in _LINES.strip().splitlines() for line in row.split("|")]


def dialogue(pauses: Sequence[float]) -> tuple[Wave, list[Utterance]]:
    """Two voices take turns in a room, at uneven levels. The mean loudness of a line is about 1."""
    from piper import PiperVoice, SynthesisConfig

    def fetched(name: str) -> str:
        huggingface_hub.hf_hub_download("rhasspy/piper-voices", f"{name}.onnx.json")
        return str(huggingface_hub.hf_hub_download("rhasspy/piper-voices", f"{name}.onnx"))

    voices, dice = [PiperVoice.load(fetched(name)) for name in _VOICES], random.Random(0)
    steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)
    parts, lines, count = [], [], 0
    for index, text in enumerate(LINES):
        chunks = list(voices[index % len(voices)].synthesize(text, steady))
        wave = np.concatenate([chunk.audio_float_array for chunk in chunks])
        wave = resample_poly(wave, RATE, chunks[0].sample_rate)
        loud = np.flatnonzero(np.abs(wave) > 0.01)
        wave = _level(wave[loud[0] : loud[-1]], dice.uniform(-4, 3))
        pause = np.zeros(round(dice.choice(pauses) * RATE))
        parts += [pause, wave]
        count += len(pause) + len(wave)
        lines.append(Utterance((count - len(wave)) / RATE, count / RATE, text))
    room = np.random.default_rng(0).normal(size=6000) * np.exp(-np.arange(6000) / 1000) * 0.02
    room[0] = 1
    return fftconvolve(np.concatenate([*parts, np.zeros(RATE)]), room / np.linalg.norm(room)), lines


def music(length: int, recordings: Sequence[Path] = ()) -> Wave:
    """Equal parts of the recordings, or else chords, a tune with vibrato and a drum."""
    if recordings:
        share = length // len(recordings) + 1
        parts = [_level(np.resize(_decoded(path), share)) for path in recordings]
        return np.concatenate(parts)[:length]
    dice, beat = np.random.default_rng(1), RATE // 2
    times, beats = np.arange(beat) / RATE, []
    for index in range(length // beat + 1):
        root = 110 * 2 ** ((0, 5, 7, 9)[index // 4 % 4] / 12)
        chord = sum(_note(root * 2 ** (step / 12), times, 0) for step in (0, 4, 7))
        tune = _note(root * 2 ** (1 + dice.choice([0, 2, 4, 7, 9, 12]) / 12), times, 0.01)
        beats.append(0.4 * chord + tune + dice.normal(size=beat) * np.exp(-30 * times))
    return _level(np.concatenate(beats)[:length])


def noise(length: int) -> Wave:
    """A rumble that swells and fades, with hiss, hum and a bang every few seconds."""
    dice, times = np.random.default_rng(2), np.arange(length) / RATE
    white = dice.normal(size=length)
    wave = _level(lfilter([1], [1, -0.98], white)) * (1 + 0.6 * np.sin(times / 2))
    wave += 0.2 * white + 0.3 * np.sin(2 * np.pi * 100 * times)
    for start in dice.integers(0, length - RATE, length // (4 * RATE)):
        bang = lfilter([1], [1, -dice.uniform(0, 0.95)], dice.normal(size=RATE))
        wave[start : start + RATE] += _level(bang * np.exp(-dice.uniform(5, 40) * times[:RATE]), 3)
    return _level(wave)


def _note(pitch: float, times: Wave, vibrato: float) -> Wave:
    phase = 2 * np.pi * pitch * (times + vibrato * np.sin(2 * np.pi * 6 * times) / (2 * np.pi * 6))
    return np.asarray(sum(np.sin(n * phase) / n for n in range(1, 9)) * np.exp(-2 * times))


def _level(wave: Wave, decibels: float = 0.0) -> Wave:
    return np.asarray(wave / wave.std() * 10 ** (decibels / 20))


def _decoded(path: Path) -> Wave:
    mixer = Mixer(FOR_MODELS)
    with av.open(str(path)) as container:
        parts = [part for frame in container.decode(audio=0) for part in mixer.mix(frame)]
    return np.concatenate(parts)[:, 0].astype(float)

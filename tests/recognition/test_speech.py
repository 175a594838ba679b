"""Cutting sound into voices, and which of the model's words are believed."""

import numpy as np
import pytest

from pearl_agent.models.interface import Transcript
from pearl_agent.perception.speech import Scribe
from pearl_agent.perception.voices import Cutter, Voice
from pearl_agent.video.sound import Sound
from tests.sounds import LoudnessDetector, tones


def cut(seconds, said, piece=16_000):
    samples = (tones(seconds, [(*span, "alpha") for span in said], 16_000) * 32767).astype(np.int16)
    cutter = Cutter(0, LoudnessDetector())
    pieces = (
        Sound(at / 16_000, samples[at : at + piece, None]) for at in range(0, len(samples), piece)
    )
    return [voice[:2] for sound in pieces for voice in cutter.push(sound)]


def test_a_pause_ends_a_voice_but_a_breath_does_not_and_a_knock_is_none():
    said = [(1, 2), (2.3, 3), (4, 5), (7, 7.02)]
    assert np.allclose(cut(9, said), [(1, 3.47), (4, 5.47)], atol=0.05)
    assert cut(9, said, piece=333) == cut(9, said)


def test_a_long_speech_is_cut_at_a_breath_or_else_before_it_outgrows_the_model():
    assert cut(20, [(0, 15), (15.25, 20)])[0][1] == pytest.approx(15.1, abs=0.1)
    first, second = cut(60, [(0, 60)])
    assert (first, second[0]) == ((0, 28), 28)


class Scripted:
    def __init__(self, *transcripts):
        self.transcripts, self.told = list(transcripts), []

    def transcribe(self, samples, spoken, before):
        self.told.append((spoken, before))
        return self.transcripts.pop(0)


def write(model, starts):
    voices = [Voice(start, start + 2, np.zeros(1)) for start in starts]
    return [each.text for each in Scribe(lambda: model).write(voices)]


@pytest.mark.parametrize(
    "doubted",
    [
        Transcript("Thank you.", -1.2, 0.8, "en", 0.5),
        Transcript("Get over the rope.", -1.0, 0.2, "en", 0.15),
        Transcript("...", -0.1, 0.0, "en", 1.0),
        Transcript("", -np.inf, 1.0, "en", 0.0),
    ],
)
def test_doubtful_words_are_neither_kept_nor_passed_on(doubted):
    model = Scripted(doubted, Transcript("Hello.", -0.5, 0.3, "en", 0.7))
    assert (write(model, [0, 3]), model.told[1]) == (["Hello."], ({}, {}))


def test_the_model_is_told_only_of_words_shortly_before():
    model = Scripted(*(Transcript(text, -0.1, 0.0, "fr", 0.99) for text in ["Un.", "Deux."] * 2))
    write(model, [100, 103, 50, 200])
    assert [before for _, before in model.told] == [{}, {"fr": "Un."}, {}, {}]
    assert model.told[1][0] == {"fr": 1}

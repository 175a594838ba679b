"""Videos with sound, in which each word is a tone, and stand-ins for the models that hear them."""

from fractions import Fraction

import av
import numpy as np

from pearl_agent.models.interface import Transcript

WORDS = {"alpha": 300, "bravo": 500, "charlie": 700, "delta": 900, "echo": 1100}
FPS = 10


def tones(seconds, said, rate=48_000):
    """`said` is (start, end, word)."""
    times = np.arange(round(seconds * rate)) / rate
    samples = np.zeros(len(times), np.float32)
    for start, end, word in said:
        during = (times >= start) & (times < end)
        samples[during] += 0.5 * np.sin(2 * np.pi * WORDS[word] * times[during])
    return samples


def track(samples, *, rate=48_000, codec="aac", layout="mono", start=0.0, default=False):
    return locals()


def film(path, seconds, *tracks, start=0.0, flash=None, video="libx264"):
    """Dark, but for one white frame at `flash`. `start` is the container's time of the first."""
    with av.open(str(path), "w") as container:
        picture = container.add_stream(video, rate=FPS, options={"g": "10"})
        picture.width, picture.height = 64, 48
        streams = [_add(container, each) for each in tracks]
        packets = []
        for index in range(round(seconds * FPS)):
            level = 255 if flash is not None and index == round(flash * FPS) else 40
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, np.uint8), "rgb24")
            frame.pts, frame.time_base = index + round(start * FPS), Fraction(1, FPS)
            packets += picture.encode(frame)
        packets += picture.encode()
        for stream, each in zip(streams, tracks, strict=True):
            for first in range(0, len(each["samples"]), 1024):
                frame = sound_frame(each["samples"][first : first + 1024], each["rate"])
                frame.pts = first + round(each["start"] * each["rate"])
                packets += stream.encode(frame)
            packets += stream.encode()
        for packet in sorted(packets, key=lambda packet: packet.dts * packet.time_base):
            container.mux(packet)
    return path


def sound_frame(samples, rate):
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
    return frame


def _add(container, track):
    stream = container.add_stream(track["codec"], rate=track["rate"], layout=track["layout"])
    stream.disposition = av.stream.Disposition.default.value if track["default"] else 0
    return stream


def onset(samples, rate):
    """The time of the first loud sample."""
    level = np.abs(samples.astype(float)).reshape(len(samples), -1).max(axis=1)
    assert level.max() > 1000
    return np.argmax(level > level.max() / 3) / rate


class LoudnessDetector:
    def __call__(self, windows):
        return (windows.std(axis=1) > 0.02).astype(np.float32)


class ToneTranscriber:
    def __init__(self):
        self.calls = 0

    def transcribe(self, samples, *_):
        self.calls += 1
        pitch = np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)
        word = min(WORDS, key=lambda word: abs(WORDS[word] - pitch))
        return Transcript(word, -0.1, 0.0, "en", 1.0)

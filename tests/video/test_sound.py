"""A file's sound lies on the timeline of its picture, wherever reading starts."""

from contextlib import closing

import av
import numpy as np
import pytest

from pearl_agent.video.opening import open_source
from pearl_agent.video.sound import FOR_MODELS
from tests.sounds import ToneTranscriber, film, onset, tones, track

RATE = FOR_MODELS.rate


def heard(path, start, end):
    with closing(open_source(path).soundtrack.tape(start, FOR_MODELS)) as tape:
        sound = tape.take(end)
    assert (sound.time, len(sound.samples)) == (start, round((end - start) * RATE))
    return sound.samples


def flashes(path):
    with closing(open_source(path)) as source:
        return [shot.time for shot in source.shots() if shot.image(16).mean() > 200]


def beep(at, seconds=5, word="alpha", **how):
    return track(tones(seconds, [(at, at + 0.3, word)], how.get("rate", 48_000)), **how)


@pytest.mark.parametrize(
    ("name", "sound", "start"),
    [
        ("plain.mp4", beep(3), 0),
        ("surround.mkv", beep(3, codec="ac3", layout="5.1(side)"), 0),
        ("camera.mov", beep(3, codec="pcm_mulaw", rate=8000), 0),
        ("opus.mkv", beep(3, codec="libopus", layout="stereo"), 0),
        ("sound_late.mkv", beep(1, codec="flac", start=2), 0),
        ("sound_early.mkv", beep(4.5, codec="flac"), 1.5),
        ("sound_late.mp4", beep(2, start=1), 0),
        ("offset.ts", beep(3.5, start=1000), 1000.5),
    ],
)
def test_a_click_is_heard_with_its_flash(tmp_path, name, sound, start):
    path = film(tmp_path / name, 5, sound, start=start, flash=3)
    assert flashes(path) == [3]
    for begin in (0, 2.5):
        assert begin + onset(heard(path, begin, 4), RATE) == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("second_clock", [0, 5000])
def test_sound_follows_the_picture_through_a_restart_of_the_clock(tmp_path, second_clock):
    first = film(tmp_path / "a.ts", 4, beep(1, 3.5, start=100), start=100, flash=1)
    second = film(tmp_path / "b.ts", 4, beep(2, 4, start=second_clock), start=second_clock, flash=2)
    (path := tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert flashes(path) == [1, 6]
    assert onset(heard(path, 0, 8)[2 * RATE :], RATE) + 2 == pytest.approx(6, abs=0.04)
    assert onset(heard(path, 5, 8), RATE) + 5 == pytest.approx(6, abs=0.04)


def test_a_broadcast_may_change_its_channels_and_rate(tmp_path):
    first = film(tmp_path / "a.ts", 3, beep(1, 3, codec="ac3", start=10), start=10)
    surround = beep(1, 3, codec="ac3", layout="5.1(side)", rate=44_100, start=13)
    second = film(tmp_path / "b.ts", 3, surround, start=13)
    (path := tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert onset(heard(path, 0, 6)[2 * RATE :], RATE) + 2 == pytest.approx(4, abs=0.04)


def test_the_default_track_is_the_one_heard(tmp_path):
    path = film(tmp_path / "two.mkv", 2, beep(1, 2), beep(1, 2, "delta", default=True))
    assert ToneTranscriber().transcribe(heard(path, 0, 2)[:, 0]).text == "delta"


def test_silence_follows_a_track_that_ends_early(tmp_path):
    path = film(tmp_path / "short.mp4", 30, beep(1, 2))
    assert not heard(path, 25, 30).any()


def test_no_track_is_no_trouble(video, caplog):
    assert (open_source(video).soundtrack, caplog.messages) == (None, [])


def test_a_damaged_stretch_gets_one_line_and_moves_nothing(tmp_path, caplog):
    path = film(tmp_path / "damaged.mp4", 5, track(tones(5, [(0, 2, "echo"), (4, 5, "alpha")])))
    data = bytearray(path.read_bytes())
    with av.open(path) as container:
        for packet in container.demux(audio=0):
            if packet.size and 1 < packet.pts * packet.time_base < 3:
                data[packet.pos : packet.pos + packet.size] = b"\x5a" * packet.size
    path.write_bytes(data)
    assert onset(heard(path, 0, 5)[round(3.5 * RATE) :], RATE) + 3.5 == pytest.approx(4, abs=0.01)
    (line,) = caplog.messages
    assert "is damaged from 0:01" in line


def test_an_unknown_codec_gets_one_line(tmp_path, caplog):
    path = film(tmp_path / "odd.mkv", 2, beep(1, 2, codec="flac"))
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_WHAT"))
    source = open_source(path)
    assert (source.soundtrack, len(list(source.shots()))) == (None, 20)
    (line,) = caplog.messages
    assert "unknown codec" in line


def test_pieces_add_up_to_the_whole(tmp_path):
    path = film(tmp_path / "plain.mp4", 2, beep(1, 2))
    with closing(open_source(path).soundtrack.tape(0, FOR_MODELS)) as tape:
        pieces = [tape.take(step / 30).samples for step in range(61)]
    assert np.array_equal(np.concatenate(pieces), heard(path, 0, 2))

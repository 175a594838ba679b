"""A live source is heard only when asked."""

import time
from functools import partial

import pytest

from pearl_agent.video import live_sound, microphone
from pearl_agent.video.live_sound import LiveSound
from tests.sounds import sound_frame, tones
from tests.video.servers import wait_until

pytestmark = pytest.mark.usefixtures("transcriber")
BEEPS = "aevalsrc='0.5*sin(2*PI*500*t)*lt(mod(t,1.2),0.4)':s=44100,arealtime"


@pytest.fixture
def open_(open_assistant):
    return partial(open_assistant, method="grounded")


def play_until_heard(assistant):
    wait_until(lambda: assistant.advance(0) or assistant.memory.speech())
    return assistant.memory.speech()[0]


def test_a_network_camera_is_heard_only_when_asked(open_, rtsp):
    with open_(rtsp.url) as assistant:
        assistant.advance(0)
        assistant.advance(assistant.time + 1.5)
        assert (assistant.listening, assistant.memory.heard(assistant.stream)) == (False, [])
        began = assistant.time
    assistant = open_(rtsp.url, listen=True)
    said = play_until_heard(assistant)
    assert (said.text, assistant.listening) == ("bravo", True)
    assert began < said.start < said.end <= assistant.time + 0.2
    assistant.close()
    assert not assistant.listening


def test_a_camera_without_sound_gets_one_line(open_, web, caplog):
    assistant = open_(web.url, listen=True)
    assistant.advance(0)
    assistant.advance(assistant.time + 0.2)
    (line,) = caplog.messages
    assert ("sends no sound" in line, assistant.listening) == (True, False)


def test_a_local_camera_is_heard_through_the_microphone(open_, camera, monkeypatch):
    monkeypatch.setattr(microphone, "_default_device", lambda: ("lavfi", BEEPS))
    assistant = open_(0, listen=True)
    assert (play_until_heard(assistant).text, assistant.listening) == ("bravo", True)


def test_words_cut_short_by_closing_are_kept(open_, camera, monkeypatch, transcriber):
    monkeypatch.setattr(microphone, "_default_device", lambda: ("lavfi", "sine=900,arealtime"))
    with open_(0, listen=True) as assistant:
        assistant.advance(0)
        assistant.advance(assistant.time + 1)
        assert not assistant.memory.speech()
    assert [each.text for each in open_(None).memory.speech()] == ["delta"]


def test_a_missing_microphone_gets_one_line(open_, camera, monkeypatch, caplog):
    monkeypatch.setattr(microphone, "_default_device", lambda: ("lavfi", "nothing"))
    assistant = open_(0, listen=True)
    assistant.advance(0)
    (line,) = caplog.messages
    assert ("Cannot open the microphone" in line, assistant.listening) == (True, False)


def test_sound_that_nobody_takes_does_not_pile_up(monkeypatch, caplog):
    class Second:
        def decode(self):
            return [sound_frame(tones(1, [], 16_000), 16_000)]

    monkeypatch.setattr(live_sound, "_KEPT_SAMPLES", 3 * 16_000)
    sound = LiveSound()
    sound.start()
    for _ in range(9):
        sound.offer(Second())
    assert len(list(iter(lambda: sound.take(time.time()), None))) == 3
    assert len(caplog.messages) == 1

"""However a video is played, each utterance is stored once, and not before it has ended."""

import random
import shutil
import threading
from functools import partial

import pytest

from pearl_agent import InputError, toolkit
from pearl_agent.ingest.hearing import FileHearing, Place
from pearl_agent.perception import speech
from pearl_agent.video.opening import open_source
from tests.sounds import film, tones, track
from tests.video.servers import wait_until

SAID = [(1, 2, "alpha"), (4, 7, "bravo"), (20, 21, "charlie"), (38, 44, "delta"), (48, 50, "echo")]
WORDS = [word for *_, word in SAID]
SRT = "1\n00:00:01,000 --> 00:00:03,000\nHello.\n\n2\n00:00:49,000 --> 00:00:55,000\nGoodbye.\n"


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    sound = track(tones(50, SAID, 16_000), rate=16_000)
    return film(tmp_path_factory.mktemp("talk") / "talk.mp4", 50, sound)


@pytest.fixture
def open_(open_assistant, transcriber):
    return partial(open_assistant, method="grounded")


def words(assistant):
    return [each.text for each in assistant.memory.speech()]


def assert_heard_once(assistant):
    assert words(assistant) == WORDS
    for heard, (start, end, _) in zip(assistant.memory.speech(), SAID, strict=True):
        assert heard.start == pytest.approx(start, abs=0.05)
        assert end <= heard.end <= min(end + 0.6, 50)
    assert assistant.memory.heard(assistant.stream) == [(0, 50)]


def test_words_are_stored_as_they_end(open_, talk, transcriber):
    assistant = open_(talk)
    assistant.advance(6)
    assert words(assistant) == ["alpha"]
    assert assistant.memory.heard(assistant.stream)[-1][1] <= 4
    assistant.advance(7.6)
    assert (words(assistant), assistant.caption()) == (["alpha", "bravo"], "bravo")
    assistant.advance(15)
    assert assistant.caption() == ""
    assistant.advance(1000)
    assert_heard_once(assistant)
    assert transcriber.calls == len(SAID)
    assistant.seek(40)
    assert assistant.caption() == "delta"


def test_what_is_known_at_a_time_does_not_depend_on_later_sound(open_, tmp_path):
    known = []
    for name, later in [("quiet", []), ("more", [(4.2, 5, "bravo")])]:
        sound = track(tones(6, [(1, 2, "alpha"), (3, 4, "bravo"), *later]), codec="flac")
        assistant = open_(film(tmp_path / f"{name}.mkv", 6, sound), memory=tmp_path / name)
        assistant.advance()
        known.append([each[2:] for each in assistant.moment(4.2).view.speech()])
    assert known[0] == known[1]
    assert [text for *_, text in known[0]] == ["alpha"]


def test_a_jump_into_a_word_hears_it_whole(open_, talk):
    assistant = open_(talk)
    assistant.seek(41)
    assistant.advance()
    assert_heard_once(assistant)


def test_what_follows_a_jump_is_heard_before_what_it_skipped(talk, transcriber):
    said = []
    soundtrack, scribe = open_source(talk).soundtrack, speech.Scribe(lambda: transcriber)
    hearing = FileHearing(soundtrack, scribe, lambda *stored: said.extend(stored[2]), [])
    while hearing.step(Place(reach=45, sought=41)):
        pass
    assert [each.text for each in said] == ["delta", "alpha", "bravo", "charlie"]


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_jumps_and_sittings_hears_everything_once(open_, talk, seed):
    dice = random.Random(seed)
    for _ in range(3):
        with open_(talk) as assistant:
            for _ in range(2):
                assistant.seek(dice.uniform(0, 47))
                assistant.advance(assistant.time + dice.uniform(0, 3), wait=dice.random() < 0.5)
    assistant = open_(talk)
    assistant.advance()
    assert_heard_once(assistant)


def test_an_old_memory_gets_its_speech_once(open_, talk, transcriber):
    with open_(talk, speech_model="off") as assistant:
        assistant.advance()
        assert assistant.memory.heard(assistant.stream) == []
    for _ in range(2):
        with open_(talk) as assistant:
            assistant.flush()
            assert_heard_once(assistant)
    assert transcriber.calls == len(SAID)


def test_a_slow_model_holds_up_neither_picture_nor_answer(open_, talk, transcriber, monkeypatch):
    asked, released = threading.Event(), threading.Event()

    def load(*_, **__):
        asked.set()
        released.wait(20)
        return transcriber

    monkeypatch.setattr(toolkit, "load_transcriber", load)
    assistant = open_(talk)
    assistant.advance(9, wait=False)
    wait_until(asked.is_set)
    assistant.advance(10, wait=False)
    assert assistant.ask("Who is here?").kind == "answer"
    assert (assistant.time, words(assistant)) == (10, [])
    assert assistant.lag >= 7
    released.set()
    assistant.flush()
    assert words(assistant) == ["alpha", "bravo"]


def test_a_model_that_cannot_be_had_costs_one_line_and_no_words(open_, talk, monkeypatch, caplog):
    def fail(*_, **__):
        raise InputError("Cannot download it.")

    with monkeypatch.context() as offline:
        offline.setattr(toolkit, "load_transcriber", fail)
        with open_(talk) as assistant:
            assistant.advance(9)
            assistant.check_models()
            assert (assistant.time, assistant.lag) == (9, 0)
    assert caplog.messages == ["Cannot download it. Going on without speech."]
    assistant = open_(talk)
    assistant.advance(9)
    assert words(assistant) == ["alpha", "bravo"]


def test_a_fault_of_ours_is_raised_in_the_caller(open_, talk, transcriber):
    transcriber.transcribe = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError):
        open_(talk).advance(4)


def test_silence_loads_no_model(open_, tmp_path, monkeypatch):
    monkeypatch.setattr(speech, "VoiceDetector", lambda: None)
    monkeypatch.setattr(toolkit, "load_transcriber", None)
    assistant = open_(film(tmp_path / "quiet.mp4", 3, track(tones(3, []))))
    assistant.advance()
    assert assistant.memory.heard(assistant.stream) == [(0, 3)]


def test_the_papers_method_is_deaf(open_, talk):
    assistant = open_(talk, method="paper")
    assistant.advance(4)
    assert (assistant.memory.heard(assistant.stream), assistant.caption()) == ([], "")


def test_subtitles_beside_the_video_are_known_from_their_end(open_, talk, tmp_path, transcriber):
    (tmp_path / "talk.en.srt").write_text(SRT)
    with open_(path := shutil.copy(talk, tmp_path)) as assistant:
        assistant.advance(2.9)
        assert (words(assistant), assistant.caption()) == ([], "Hello.")
    assistant = open_(path)
    assistant.advance(3)
    assert (words(assistant), assistant.caption()) == (["Hello."], "")
    assistant.advance()
    assert [each[2:] for each in assistant.memory.speech()] == [
        (1, 3, "Hello."),
        (49, 50, "Goodbye."),
    ]
    assert (assistant.memory.heard(assistant.stream), transcriber.calls) == ([(0, 50)], 0)


@pytest.mark.parametrize(
    ("beside", "settings", "expected", "lines"),
    [
        ("not subtitles", {}, ["alpha"], 1),
        (SRT, {"subtitles": "off"}, ["alpha"], 0),
        (SRT, {"speech_model": "OFF"}, [], 0),
        (SRT, {"speech_model": "off", "subtitles": "talk.srt"}, ["Hello."], 0),
    ],
)
def test_where_speech_comes_from(
    open_, talk, tmp_path, monkeypatch, caplog, beside, settings, expected, lines
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "talk.srt").write_text(beside)
    assistant = open_(shutil.copy(talk, tmp_path), **settings)
    assistant.advance(4)
    assert (words(assistant), len(caplog.messages)) == (expected, lines)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"subtitles": "none.srt"}, "does not exist"), ({"listen": True, "method": "paper"}, "deaf")],
)
def test_bad_settings_are_refused_before_a_memory_is_made(open_, talk, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        open_(talk, **settings)
    assert not (tmp_path / "memory").exists()

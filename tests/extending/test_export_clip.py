import shutil

import av
import numpy as np
import pytest

from pearl_agent import Evidence, ToolCall
from pearl_agent.exports import footage as module
from tests.fakes import colour_of
from tests.sounds import film, onset, tones, track
from tests.videos import make_video


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


@pytest.fixture
def assistant(open_assistant, video, here, tmp_path):
    assistant = open_assistant(shutil.copy(video, tmp_path))
    assistant.advance(13.5)
    return assistant


def colours(path):
    with av.open(path) as container:
        return [colour_of(frame.to_ndarray(format="rgb24")) for frame in container.decode()]


def test_the_part_is_found_and_saved_with_all_its_frames(assistant, here):
    turn = assistant.ask("Please save the part where it was green.")
    assert (turn.kind, turn.evidence) == ("answer", (Evidence("colours", 3, 6),))
    assert turn.answer == f"Saved 0:03-0:06 as {here / 'clip_0-03_0-06.mp4'}."
    assert colours(here / "clip_0-03_0-06.mp4") == ["green"] * 30


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("save the last 2 seconds", ["yellow"] * 5 + ["purple"] * 15),
        ("export the clip from 0:05 to 0:07", ["green"] * 10 + ["blue"] * 10),
        ("save this", ["purple"] * 15),
        ("/export_clip", ["purple"] * 15),
        ("save from 0:13 to 0:18", ["purple"] * 5),
    ],
)
def test_a_period_is_saved_up_to_now_and_no_further(assistant, here, text, expected):
    assistant.ask(text)
    assert [colours(path) for path in here.iterdir()] == [expected]


@pytest.mark.parametrize(
    ("name", "start", "how"),
    [("a.mp4", 0, {}), ("b.ts", 500, {"codec": "ac3", "layout": "5.1(side)", "start": 499})],
)
def test_a_saved_clip_keeps_a_click_with_its_flash(
    open_assistant, here, tmp_path, name, start, how
):
    click = 4 + start - how.get("start", 0)
    sound = track(tones(8, [(click, click + 0.05, "echo")]), **how)
    assistant = open_assistant(film(tmp_path / name, 7, sound, start=start, flash=4))
    assistant.advance(7)
    assistant.ask("save from 0:03 to 0:06")
    (saved,) = here.iterdir()
    with av.open(saved) as container:
        frames = container.decode(video=0)
        assert [it.time for it in frames if it.to_ndarray(format="gray").mean() > 200] == [1]
    with av.open(saved) as container:
        frames = list(container.decode(audio=0))
    samples = np.hstack([frame.to_ndarray() for frame in frames]).T * 32768
    assert frames[0].time + onset(samples, 48_000) == pytest.approx(1, abs=0.01)
    assert len(samples) / 48_000 == pytest.approx(3, abs=0.03)


def test_nothing_is_overwritten_even_through_a_link(assistant, here, tmp_path):
    (here / "clip_0-03_0-06.mp4").write_text("mine")
    (here / "clip_0-03_0-06_2.mp4").symlink_to(tmp_path / "elsewhere")
    assert assistant.ask("save the green part").answer.endswith("clip_0-03_0-06_3.mp4.")
    assert (here / "clip_0-03_0-06.mp4").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()


def test_neither_a_name_nor_a_model_chooses_the_path(
    open_assistant, video, here, tmp_path, fake_models
):
    arguments = {"what": "green, as ../out.mp4", "path": str(tmp_path / "out.mp4")}
    fake_models.vlm.calls = [[ToolCall("Export_Clip", arguments)]]
    assistant = open_assistant(video, planner="model", stream="../out")
    assistant.advance(10)
    assert assistant.ask("Keep the green part for me").tools == ("Export_Clip",)
    assert list(tmp_path.rglob("*.mp4")) == [here / "clip_0-03_0-06.mp4"]


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_without_the_original_it_saves_the_stored_frames(assistant, here, tmp_path, fate):
    (tmp_path / "colours.mp4").unlink()
    if fate == "replaced":
        make_video(tmp_path / "colours.mp4", [("white", 7)])
    assert "one a second" in assistant.ask("save the green part").answer
    assert colours(here / "clip_0-03_0-06.mp4") == ["green"] * 3


def test_a_period_still_to_come_saves_nothing(assistant, here):
    assert assistant.ask("save from 0:15 to 0:17").kind == "error"
    assert not list(here.iterdir())


def test_time_after_the_video_s_end_is_not_saved(assistant, here):
    assistant.advance(25)
    assert "ended at 0:18" in assistant.ask("save the last 5 seconds").answer
    assert assistant.ask("save the last 10 seconds").evidence == (Evidence("colours", 15, 18),)
    assert [path.name for path in here.iterdir()] == ["clip_0-15_0-18.mp4"]


def test_a_full_disk_is_reported_and_leaves_no_file(assistant, here, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(module, "write_mp4", fail)
    turn = assistant.ask("save this")
    assert (turn.kind, list(here.iterdir())) == ("error", [])
    assert "No space left" in turn.answer


def test_a_part_is_found_by_who_is_in_it(open_assistant, stage, here):
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(13)
    assistant.ask("This is Gus.")
    assistant.advance(25)
    (part,) = assistant.ask("save the part with Gus").evidence
    assert part.start <= 13 < part.end <= 20.5
    assert len(list(here.iterdir())) == 1

"""Review a recording, come back with a second, and hand on what was found."""

import json
import shutil

import av
import numpy as np
import pytest

from pearl_agent import Evidence, ToolCall
from pearl_agent.cli import main
from pearl_agent.exports import footage
from pearl_agent.types import Frame
from pearl_agent.video.writing import write_mp4
from tests.exports.conftest import MONDAY, VISITS
from tests.exports.reading import cast_of, figures_of, picture_of, rows_of, scenes_of, visits_of
from tests.figures import actor, stage_frames
from tests.sounds import film, onset, tones, track

SAM = [("red", 3), ("red+yellow", 3), ("red", 7)]
"""All his visits, one after another."""


def videos(folder):
    return {path.name: scenes_of(path) for path in folder.iterdir()}


def test_a_whole_job_in_scripts(fake_models, recordings, here, tmp_path, capsys):
    def run(video, *lines):
        (script := tmp_path / "script.txt").write_text("\n".join(lines))
        folder = str(tmp_path / "memory")
        assert (
            main(["run", str(recordings / video), str(script), "--memory", folder, "--json"]) == 0
        )
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    turns = run(
        "monday.mp4",
        *("1 This is Sam.", "4 This is Greg.", "7 Olga is on the right."),
        *("18 Save 0:12 to 0:15 as stranger.mp4", "18 /export_clip 0:04 0:07"),
    )
    assert [turn["kind"] for turn in turns] == ["definition"] * 3 + ["answer"] * 2
    assert scenes_of(here / "stranger.mp4") == [("green", 3)]
    assert scenes_of(here / "clip_0-04_0-07.mp4") == [("blue", 2), ("red+yellow", 1)]

    turns = run(
        "tuesday.mp4",
        "17 Who was there when?",
        "17 Save that as visits.html",
        "17 Export the sightings to a CSV file.",
        "17 Save a picture of Greg",
        "17 Save from 0:14 to 0:16 of monday",
        "17 When was Olga first seen?",
        "17 Save that clip",
        "17 Save a reel of Sam as sam.mp4",
        "17 /report Greg greg.json",
    )
    assert {turn["kind"] for turn in turns} == {"answer"}
    assert [line.split()[-5:-2] for line in turns[0]["answer"].splitlines()[2:]] == [
        [stream, f"0:{start:02}", f"0:{end:02}"] for _, stream, start, end in VISITS
    ]
    (sheet,) = here.glob("visits_monday-tuesday_*.csv")
    assert visits_of(rows_of(sheet.read_bytes())) == VISITS
    assert visits_of(json.loads((here / "greg.json").read_text())) == [VISITS[1], VISITS[-1]]
    shown = [cast for _, cast in figures_of((here / "visits.html").read_text())]
    assert shown == ["red", "blue", "yellow", "red", "green", "red", "yellow", "red", "blue"]
    (picture,) = here.glob("Greg_tuesday_0-1?.jpg")
    assert (cast_of(picture_of(picture)), picture_of(picture).shape) == ("blue", (240, 320, 3))
    assert scenes_of(here / "clip_monday_0-14_0-16.mp4") == [("green", 1), ("red", 1)]
    assert scenes_of(here / "Olga_monday_0-06_0-09.mp4") == [("red+yellow", 3)]
    assert scenes_of(here / "sam.mp4") == SAM
    assert len([*here.iterdir()]) == 9

    assert main(["memory", "concepts", "--json", "--memory", str(tmp_path / "memory")]) == 0
    assert [each["name"] for each in json.loads(capsys.readouterr().out)] == ["Sam", "Greg", "Olga"]


def test_all_clips_are_each_from_their_own_file(tuesday, here):
    turn = tuesday.ask("Save all clips of Sam")
    assert videos(here) == {
        "Sam_monday_0-00_0-03.mp4": [("red", 3)],
        "Sam_monday_0-06_0-09.mp4": [("red+yellow", 3)],
        "Sam_monday_0-15_0-18.mp4": [("red", 3)],
        "Sam_tuesday_0-04_0-08.mp4": [("red", 4)],
    }
    assert all(str(path) in turn.answer for path in here.iterdir())
    assert turn.evidence == tuple(Evidence(*v[1:]) for v in VISITS if v[0] == "Sam")


def test_a_reel_has_the_largest_size_and_rate_and_shows_nothing_twice(tuesday, here):
    tuesday.ask("Make a reel of Sam and Olga")
    (reel,) = here.iterdir()
    assert scenes_of(reel) == [("red", 3), ("red+yellow", 3), ("red", 3), ("yellow", 4), ("red", 4)]
    with av.open(reel) as container:
        first = next(container.decode(video=0)).to_ndarray(format="rgb24")
        assert (first.shape, container.streams.video[0].average_rate) == ((240, 320, 3), 10)
    assert first[:16].max() < 16 < first[24:].min(axis=2).mean()  # Bars, and no stretching.


def test_a_picture_shows_its_person_and_nobody_else(tuesday, here):
    tuesday.ask("Save a picture of Olga in monday as olga.png")
    tuesday.ask("Save a picture of Sam with Olga as both.jpg")
    tuesday.ask("Save the frame at 0:13 of monday as then.jpg")
    tuesday.ask("Save this as now.jpg")
    shown = {path.stem: cast_of(picture_of(path)) for path in here.iterdir()}
    assert shown == {"olga": "yellow", "both": "red+yellow", "then": "green", "now": "blue"}
    assert (here / "olga.png").read_bytes().startswith(b"\x89PNG")


def test_what_is_unclear_is_asked_and_the_reply_is_enough(tuesday, here):
    def kinds(*texts):
        return [tuesday.ask(text).kind for text in texts]

    assert kinds("Save the part with Greg as greg.mp4", "Save that") == ["question"] * 2
    assert not [*here.iterdir()]
    assert kinds("The last one.", "Save the first one as first.mp4") == ["answer"] * 2
    assert kinds("Save 0:04 to 0:05 as which.mp4", "tuesday") == ["question", "answer"]
    assert kinds("When was Sam here?", "Save that as all.mp4") == ["answer", "question"]
    assert kinds("all of them") == ["answer"]
    offer = tuesday.ask("Save the blorp yellow part as odd.mp4")
    assert (offer.kind, offer.evidence) == ("question", tuesday.ask("Yes").evidence)
    assert videos(here) == {
        "odd.mp4": [("yellow", 4), ("red", 4)],
        "greg.mp4": [("blue", 5)],
        "first.mp4": [("blue", 3)],
        "which.mp4": [("red", 1)],
        "all.mp4": SAM,
    }


def test_nothing_else_is_saved_in_place_of_what_was_asked_for(tuesday, here):
    (here / "mine.mp4").write_text("mine")
    for *earlier, text in [
        ("Was Greg with Olga?", "Save that"),
        ("Blorp the frobnitz", "Save that clip"),
        ("When was Greg first seen?", "Save that clip of Sam"),
        ("Save from 0:14 to 0:16 of wednesday",),
        ("Save from 0:14 to 0:16 of wednesday.mp4",),
        ("Save from 0:40 to 0:50 of monday",),
        ("Save tuesday",),
        ("Save a clip of Pete",),
        ("Save a clip of Greg with Olga",),
        ("Save the fifth clip of Greg",),
        ("Save the part where Sam was purple",),
        ("Save the last 5 seconds without sound",),
        ("Save a picture of Greg as greg.mp4",),
        ("Save this as a gif",),
        ("Save this as mine.mp4",),
        ("Save the sightings as nowhere/visits.csv",),
    ]:
        for each in earlier:
            tuesday.ask(each)
        assert tuesday.ask(text).kind in {"question", "error"}, text
        assert [(path.name, path.read_text()) for path in here.iterdir()] == [("mine.mp4", "mine")]
    assert [each.name for each in tuesday.concepts()] == ["Sam", "Greg", "Olga"]


def test_that_is_the_last_answer_s_even_after_a_restart(tuesday, open_assistant, here):
    tuesday.ask("When was Greg first seen?")
    tuesday.ask("Thanks")
    tuesday.close()
    open_assistant(None, method="grounded").ask("Save that")
    assert videos(here) == {"Greg_monday_0-03_0-06.mp4": [("blue", 3)]}


def test_what_was_found_at_one_time_is_kept_within_that_visit(tuesday, here):
    tuesday.ask("Who was here at 0:05?")
    tuesday.ask("Save that as then.mp4")
    tuesday.ask("Save the part where Greg was blue in monday as found.mp4")
    assert videos(here)["then.mp4"] == [("red", 4)]
    assert [cast for cast, _ in videos(here)["found.mp4"]] == ["blue"]


def test_nothing_is_saved_from_later_on(open_assistant, recordings, memory, here):
    monday = open_assistant(recordings / "monday.mp4", method="grounded")
    monday.seek(7.5)
    assert monday.ask("Save 0:01 to 0:03 of tuesday").kind == "error"
    monday.ask("Save a reel of Sam as sam.mp4")
    assert videos(here) == {"sam.mp4": [("red", 3), ("red+yellow", 1.5)]}


def test_a_file_that_has_become_another_video_gives_way_to_the_stored_frames(
    tuesday, recordings, here, tmp_path
):
    monday, moved = tuesday.memory.stream("monday"), tmp_path / "monday.mp4"
    tuesday.memory.open_stream("monday", str(moved), monday.fingerprint)
    shutil.copy(recordings / "tuesday.mp4", moved)
    assert "3 have the frames that memory keeps" in tuesday.ask("Save a reel of Sam").answer
    assert [*videos(here).values()] == [SAM]


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), "cancel"])
def test_a_failure_half_way_leaves_no_file(tuesday, here, monkeypatch, fault):
    context, written = tuesday.context(), []

    def write(path, *arguments):
        if written and fault != "cancel":
            path.write_text("half")
            raise fault
        if written:
            context.request.cancel.set()
        written.append(write_mp4(path, *arguments))

    monkeypatch.setattr(footage, "write_mp4", write)
    assert tuesday.ask("Save all clips of Sam", cancel=context.request.cancel).kind == "error"
    assert (len(written), [*here.iterdir()]) == (1, [])


def test_a_model_s_file_name_gives_way_to_the_user_s(
    open_assistant, recordings, memory, here, fake_models, tmp_path
):
    call = ToolCall("Export_Clip", {"what": f"the first clip of Greg as {tmp_path}/own.mp4"})
    fake_models.vlm.calls = [[call], [call], [ToolCall("Report", {"what": "own.csv"})]]
    assistant = open_assistant(None, method="grounded", planner="model")
    assistant.ask("Keep Greg's first turn")
    assistant.ask("Keep Greg's first turn as greg.mp4")
    assistant.ask("Tabulate them")
    assert videos(here) == dict.fromkeys(["Greg_monday_0-03_0-06.mp4", "greg.mp4"], [("blue", 3)])  # noqa: RUF024
    assert not [*tmp_path.glob("own.*")]


def test_a_name_in_a_file_s_name_leads_nowhere(tuesday, here):
    tuesday.memory.rename(tuesday.stream, 0, "Greg", "../Zoë: x")
    (folder := here / "clips").mkdir()
    tuesday.ask("Save the last clip of {../Zoë: x} to clips/")
    assert "Zoë" in tuesday.ask("Save all clips of Greg").answer
    assert videos(folder) == {"Zoë-x_tuesday_0-12_0-17.mp4": [("blue", 5)]}


def test_a_visit_s_clip_stops_at_a_cut_between_two_looks(open_assistant, here, tmp_path):
    scenes = [(2.4, [actor("red")]), (2.6, [actor("blue")])]
    write_mp4(tmp_path / "swap.mp4", stage_frames(scenes), 10)
    assistant = open_assistant(tmp_path / "swap.mp4", method="grounded")
    assistant.advance(1)
    assistant.ask("This is Sam.")
    assistant.advance()
    assert assistant.ask("When was Sam here?").evidence[0].end == 3
    assert assistant.ask("Save that").evidence[0].end == pytest.approx(2.4)
    assert [*videos(here).values()] == [[("red", 2.4)]]


def test_a_reel_keeps_sound_in_step_after_a_silent_part(open_assistant, here, tmp_path, video):
    sound = track(tones(7, [(4, 4.05, "echo")]))
    with open_assistant(video) as silent:
        silent.advance(4)
    assistant = open_assistant(film(tmp_path / "loud.mp4", 7, sound, flash=4))
    assistant.advance(7)
    parts = [Evidence("colours", 0.25, 2.25), Evidence("loud", 3, 6)]
    pieces = footage.pieces_of(assistant.moment(), assistant.memory, parts)
    footage.write_video(here / "reel.mp4", pieces, lambda: None)
    with av.open(here / "reel.mp4") as container:
        frames = container.decode(video=0)
        assert [it.time for it in frames if it.to_ndarray(format="gray").mean() > 200] == [3]
    with av.open(here / "reel.mp4") as container:
        samples = np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)]).T * 32768
    assert onset(samples, 48_000) == pytest.approx(3, abs=0.03)


def test_a_camera_s_clip_says_what_it_skips(open_assistant, here):
    camera = open_assistant(None, method="grounded")
    for frame in stage_frames(MONDAY[:2], 2):
        camera.push(frame.image, frame.time + 60 * (frame.time >= 3))
    camera.flush()
    turn = camera.ask("Save the last 2 minutes")
    assert "skips 1 minute" in turn.answer
    assert [*videos(here).values()] == [[("red", 3), ("blue", 3)]]


def test_an_old_answer_is_not_taken_for_what_is_on_screen(open_assistant, here):
    camera = open_assistant(None, method="grounded")
    red, blue = (next(stage_frames([scene])) for scene in MONDAY[:2])
    for frame in (Frame(time, red.image) for time in range(3)):
        camera.push(frame.image, frame.time, wait=True)
    camera.ask("Who is here?")
    camera.push(blue.image, 300, wait=True)
    assert camera.ask("Save that as red.mp4").kind == "question"
    camera.ask("Yes")
    assert [cast for cast, _ in scenes_of(here / "red.mp4")] == ["red"]

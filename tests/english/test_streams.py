"""The words that pick a stream."""

import pytest

from pearl_agent.english.streams import UnclearStream, find_stream, stream_called
from pearl_agent.memory import Stream


def streams(*files, cameras=()):
    listed = [(name, f"/videos/{name}.mp4", None) for name in files]
    listed += [(name, "rtsp://camera.invalid/1", 0.0) for name in cameras]
    return [Stream(n, name, path, name, epoch, 0) for n, (name, path, epoch) in enumerate(listed)]


FILES = streams("monday", "mira", "left", "steel", "tuesday")
HOUSE = streams("monday", cameras=["yard", "front_door", "back door", "Kitchen cam", "2"])


def found(text, known=FILES, current="tuesday"):
    stream, rest = find_stream(text, known, current, names=["Mira"])
    return stream and stream.name, rest


@pytest.mark.parametrize(
    ("text", "name", "rest"),
    [
        ("Who was there at 0:12 in monday?", "monday", "Who was there at 0:12?"),
        ("Who came on Monday?", "monday", "Who came?"),
        ("In Monday's video, who left?", "monday", "who left?"),
        ("Save from 0:14 to 0:16 of monday", "monday", "Save from 0:14 to 0:16"),
        ("Save 0:14 of MONDAY.MP4 as tuesday.mp4", "monday", "Save 0:14 as tuesday.mp4"),
        ('Who was in "monday"?', "monday", "Who was?"),
        ("Who was in the first video?", "monday", "Who was?"),
        ("Who was in the 2nd recording?", "mira", "Who was?"),
        ("Who was in the previous one?", "steel", "Who was?"),
        ("Who was in the last video?", "steel", "Who was?"),
        ("Who was in the latest video?", "tuesday", "Who was?"),
        ("Who was in this video?", "tuesday", "Who was?"),
        ("Was Mira in mira.mp4?", "mira", "Was Mira?"),
        ("Who was in the Mira video?", "mira", "Who was?"),
        ("Who was on the left in the left video?", "left", "Who was on the left?"),
        ("And monday?", "monday", "And?"),
    ],
)
def test_a_file_is_picked_by_name_file_name_or_order(text, name, rest):
    assert found(text) == (name, rest)


@pytest.mark.parametrize(
    ("text", "name", "rest"),
    [
        ("if a stranger is in the yard after 10 pm", "yard", "if a stranger is after 10 pm"),
        ("Who is at the front door?", "front_door", "Who is?"),
        ("Who is on the back-door camera?", "back door", "Who is?"),
        ("When did Mira leave the kitchen?", "Kitchen cam", "When did Mira leave?"),
        ("Who is on camera 2?", "2", "Who is?"),
        ("Who is on the first camera?", "yard", "Who is?"),
        ("Who was in the yard on Monday?", "yard", "Who was on Monday?"),
        ("Who was in monday?", "monday", "Who was?"),
    ],
)
def test_a_camera_is_picked_as_a_place(text, name, rest):
    assert found(text, HOUSE, "yard") == (name, rest)


@pytest.mark.parametrize(
    "text",
    [
        "Who is on the left?",
        "Save a picture of Mira",
        "Save a video of Mira",
        "Who is in Mira's way?",
        "Is it made of steel?",
        "Is Mira looking at the steel?",
        "Who came on Monday morning?",
        "Who was the first one to leave?",
        "Who was in the whole video?",
        'Did anyone say "see you on Monday"?',
        "Save that as monday.mp4",
        "Save that to wednesday.mp4",
        "Who is in the kitchen?",
    ],
)
def test_words_with_another_meaning_keep_it(text):
    assert found(text) == (None, text)


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("Who is at the door?", "front_door or back door"),
        ("Who is on the garage camera?", "monday, yard, front_door"),
        ("Is anyone in the garage?", "monday, yard, front_door"),
        ("Who was in friday.mp4?", "monday, yard, front_door"),
        ("Who was in the second video?", "monday, yard, front_door"),
        ("Who is on the other camera?", "front_door, back door"),
        ("Is Mira in the yard or the kitchen?", "yard and Kitchen cam"),
    ],
)
def test_an_unclear_stream_gets_a_list(text, listed):
    with pytest.raises(UnclearStream, match=listed):
        found(text, HOUSE, "yard")


def test_an_argument_needs_no_preposition():
    said = ["left", "Mira", "monday.mp4", "the first video", "the previous one"]
    picked = [stream_called(each, FILES, "tuesday").name for each in said]
    assert picked == ["left", "mira", "monday", "monday", "steel"]
    with pytest.raises(UnclearStream, match="monday, mira"):
        stream_called("friday", FILES)

import json
import re

import pytest

from pearl_agent.errors import InputError
from pearl_agent.eval.dataset import read_dataset
from tests.eval.datasets import annotate, definition, question, video_of, write_json

ITEMS = [
    definition(0, "00:00:02"),
    question(1, "00:01:05.5"),
    question(2, "00:01:05.5", "D", "Time-based", evidence_time="00:00:03"),
]


def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path):
    clean = video_of(tmp_path / "clean", ITEMS)
    untidy = [
        question("2", 65.5, " d ", "time_based", evidence_time=3, qa_type="Past-Time QA"),
        {key.upper(): value for key, value in question(1.0, "1:05.5", "b", "presence").items()},
        definition(0, 2, qa_type="Concept_Definition", category="Direct", gt=None),
    ]
    path = tmp_path / "walk.JSON"
    text = json.dumps({"Video_Path": "walk.mp4", "Timestamps": untidy}, indent=1)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    (video,) = read_dataset(tmp_path)
    assert video.fingerprint == clean.fingerprint
    assert [(q.id, q.right, q.category, q.evidence_time) for q in video.questions] == [
        (1, 1, "Presence", None),
        (2, 3, "Time-based", 3.0),
    ]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"gt": "E"}, "gt"),
        ({"gt": "AB"}, "gt"),
        ({"gt": None}, "gt is missing"),
        ({"gt": "D", "optionD": ""}, "gt"),
        ({"optionC": None}, "optionC"),
        ({"optionB": " "}, "optionB is missing"),
        ({"optionA": ["Red"]}, "optionA"),
        ({"time": "soon"}, "time: 'soon' is not a time"),
        ({"time": -1}, "time"),
        ({"time": True}, "time"),
        ({"time": float("nan")}, "time"),
        ({"time": None}, "time is missing"),
        ({"evidence_time": "1:75"}, "evidence_time"),
        ({"evidence_time": "0:10-0:20"}, "evidence_time"),
        ({"evidence_time": [10, 20]}, "evidence_time"),
        ({"time": 10**400}, "time"),
        ({"qa_type": "riddle"}, "qa_type"),
        ({"category": "Weather"}, "category"),
        ({"category": "Event"}, "category Event-based contradicts qa_type"),
        ({"question": ""}, "question is missing"),
    ],
)
def test_a_wrong_item_is_left_out_and_named_with_its_file_and_field(tmp_path, change, named):
    video = video_of(tmp_path, [definition(0, 1), question(7) | change, question(8)])
    (item,) = video.left_out
    assert re.search(rf"walk\.json, item 7: .*{named}", item.error)
    assert (item.id, [each.id for each in video.questions]) == (7, [8])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'[{"video_path": "a.mp4",}]', "not JSON.*line 1"),
        (b"", "not JSON"),
        ("[]".encode("utf-16"), "not UTF-8"),
        (b"[]", "no questions"),
        (b"[3]", "not a JSON object"),
        (b'[{"timestamps": []}]', "video_path is missing"),
        (b'[{"video_path": "a.mp4", "timestamps": [null]}]', "item at position 1"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, content, cause):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path / "a.json")


def test_the_first_question_keeps_an_id_and_a_definition_needs_none_of_its_own(tmp_path):
    named = [definition(1, 1), definition(1, 2, "Tom"), definition(1, 1)]
    backwards = definition(5, None, start_time=9, end_time=4)
    video = video_of(tmp_path, [*named, question(1), question("1", gt="C"), backwards])
    assert [each.question for each in video.definitions] == ["This is {Mira}.", "This is {Tom}."]
    assert [(each.id, each.gt) for each in video.questions] == [(1, "B")]
    assert [each.error.split(": ")[1][:16] for each in video.left_out] == [
        "id is used twice",
        "id is used twice",
        "start_time is af",
    ]


def test_spans_end_times_and_fewer_options(tmp_path):
    video = video_of(
        tmp_path,
        [
            definition(0, None, start_time="0:12", end_time="0:17"),
            question(1, None, end_time="0:20", optionA=1, optionB=2.5, optionC="", optionD=None),
        ],
    )
    assert (video.definitions[0].time, video.definitions[0].span) == (17, (12, 17))
    assert (video.questions[0].time, video.questions[0].options) == (20, ("1", "2.5"))


@pytest.mark.parametrize(
    "written", ["data/frame-level/videos/x.mp4", "/mnt/lab/x.mp4", r"D:\bench\videos\x.mp4"]
)
def test_the_video_is_found_by_name(tmp_path, written):
    write_json(tmp_path / "annotations/a.json", [{"video_path": written, "timestamps": ITEMS}])
    (tmp_path / "videos").mkdir()
    (tmp_path / "videos/x.mp4").touch()
    assert read_dataset(tmp_path)[0].path == tmp_path / "videos/x.mp4"


def test_both_splits_are_read_and_told_apart_without_categories(tmp_path):
    for split in ("frame-level", "video-level"):
        annotate(tmp_path / split, [question(1, category=None)])
    (tmp_path / "frame-level/annotations/._walk.json").write_bytes(b"\0\5")
    assert [(video.name, video.is_video_level) for video in read_dataset(tmp_path)] == [
        ("frame-level-walk", False),
        ("video-level-walk", True),
    ]


def test_supplied_boundaries(tmp_path):
    video = video_of(tmp_path, ITEMS)
    with pytest.raises(InputError, match=r"walk_clips_info\.json"):
        video.supplied_boundaries()
    clips = [{"start_time": 5, "end_time": "0:08"}, {"start_time": 0, "end_time": 4.5}]
    write_json(tmp_path / "output_clips/walk/walk_clips_info.json", {"clips": clips})
    assert video.supplied_boundaries() == (4.5, 8)


def test_names_count_from_their_definition_on(tmp_path):
    write_json(tmp_path / "presence/walk.json", [{"time": 9, "visible": ["Tofu", "Al"]}])
    video = video_of(
        tmp_path,
        [
            definition(0, 1, question="These are {Mira} and <Big Ben>."),
            definition(1, 5, question="The animal is called Tofu."),
            definition(2, None, "Wave", start_time=1, end_time=3),
            question(3),
        ],
    )
    assert video.names_at(0.5) == set()
    assert video.names_at(4) == {"mira", "big ben"}
    assert video.names_at(5) == {"mira", "big ben", "tofu"}


def test_pauses_fall_between_performances(tmp_path):
    wave = definition(0, None, start_time=3, end_time=8)
    video = video_of(
        tmp_path, [wave, *(question(id, t) for id, t in enumerate((5, 12, 12.5, 20), 1))]
    )
    assert video.pauses == [8.1, 12.6]

"""Watches and notices in the memory: restarts, renamings, erasing and reruns."""

import json

import pytest

from pearl_agent.agent.turns import Turn
from pearl_agent.cli import main
from pearl_agent.errors import PearlError
from pearl_agent.memory import deliveries
from pearl_agent.types import Utterance
from pearl_agent.video.pictures import decode_jpeg
from tests.video.servers import wait_until


def arrive(house):
    house.say("Tell me when Tofu comes into the yard")
    house.show(1, yard=["red", "blue"], kitchen=[])


def on_disk(house):
    return b"".join(path.read_bytes() for path in house.folder.glob("*.sqlite*"))


def test_a_notice_is_stored_with_its_picture(house):
    arrive(house)
    (turn,), (notice,) = house.cameras["yard"].notices(), house.memory.notices.after(0)
    assert (notice.answer, notice.time, notice.visible) == ("Tofu is in yard.", 1, ("Mira", "Tofu"))
    assert isinstance(turn, Turn)
    assert turn.to_json().items() <= notice.to_json().items()
    picture = decode_jpeg(house.memory.notices.picture(notice.id))
    assert (picture == house.cameras["yard"].frame_at(1).image).all()
    assert house.memory.verify().problems == ()


def test_a_notice_for_someone_tells_of_all_who_are_there(house):
    house.say("Tell me when someone comes into the yard")
    house.show(2, yard=["red"])
    house.show(3, yard=["red", "green"])
    assert house.notices == ["Mira and someone I don't know are in yard."]


def test_a_second_stranger_is_told_of_as_such(house):
    house.say("Tell me when a stranger comes into the yard")
    house.show(8, yard=["green"])
    house.show(3, yard=["green", "green"])
    assert house.notices[1:] == ["More than one stranger is in yard."]


def test_a_restart_doubles_no_notice_and_loses_none(house):
    arrive(house)
    house.say("Tell me when Mira has been gone for 4 seconds in the yard")
    house.show(2, yard=["blue"])
    house.restart()
    house.show(2, yard=["blue"])
    assert house.notices == ["Tofu is in yard."]
    house.show(1, yard=["blue"])
    assert house.notices[1:] == ["Mira has been gone from yard for 4 seconds."]


def test_a_gap_in_the_frames_is_no_absence(house):
    house.say("Tell me when Mira has been gone for 20 seconds in the yard")
    house.show(2, yard=[])
    house.time += 25
    house.show(2, yard=[])
    assert house.notices == []


def test_a_failed_write_leaves_nothing_and_the_event_is_still_news(house, monkeypatch):
    def fail(*_):
        raise PearlError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(PearlError):
        patch.setattr(deliveries, "add", fail)
        arrive(house)
    assert (house.notices, house.memory.notices.picture(1)) == ([], None)
    house.time += 1
    house.show(1, yard=["red", "blue"])
    assert house.notices == ["Tofu is in yard."]


def test_a_watch_follows_its_concept_and_not_its_name(house):
    house.say("Tell me when Tofu comes into the yard")
    house.say("Rename Tofu to Bean")
    house.say("Rename Mira to Tofu")
    house.restart()
    house.show(1, yard=["red", "blue"])
    assert house.notices == ["Bean is in yard."]
    house.library.forget("Tofu")
    assert [watch.scene.who for watch in house.watches] == [("Bean",)]


def test_a_merge_makes_one_watch_of_two_and_its_undo_two_again(house):
    house.say("Tell me when Mira or Tofu leaves the kitchen")
    house.say("Merge Tofu into Mira")
    assert [watch.scene.who for watch in house.watches] == [("Mira",)]
    house.say("Undo")
    assert [watch.scene.who for watch in house.watches] == [("Mira",), ("Tofu",)]
    house.say("Merge Tofu into Mira")
    house.say("stop watching for Mira")
    assert house.watches == []


def test_forgetting_leaves_no_watch_notice_or_picture(house):
    house.say("Tell me when Mira comes into the kitchen")
    house.say("Tell me when someone says Mira")
    house.say("Tell me when Mira leaves")
    house.say("delete the last watch")
    arrive(house)
    house.show(1, kitchen=["red"])
    assert len(house.notices) == 2
    house.library.forget("mira")
    (kept,) = house.memory.notices.after(0)
    assert (kept.visible, len(house.watches)) == (("Tofu",), 1)
    assert [bool(house.memory.notices.picture(number)) for number in (1, 2)] == [True, False]
    assert b"Tofu" in on_disk(house)
    assert b"mira" not in on_disk(house).lower()
    house.show(8, yard=[])
    house.show(1, yard=["blue"])
    assert [notice.id for notice in house.memory.notices.after(0)] == [1, 3]
    assert house.memory.verify().problems == ()


@pytest.mark.parametrize("limit", [{"older_than": 0}, {"max_bytes": 1}])
def test_notices_are_pruned_with_their_footage(house, limit):
    arrive(house)
    house.cameras["yard"].flush()
    house.memory.prune(**limit)
    assert (house.notices, house.memory.notices.picture(1), len(house.watches)) == ([], None, 1)


def test_verify_sees_a_lost_picture(house):
    arrive(house)
    house.memory._catalogue.rows("DELETE FROM notice_pictures")
    assert house.memory.verify().problems == ("Notices that have lost their picture: 1.",)


def test_words_are_told_once_across_a_restart_and_erased_with_the_speech(house):
    house.say("Tell me when someone says help")
    house.show(4, kitchen=[])
    stream = house.cameras["kitchen"].stream
    house.memory.add_speech(stream, 0, 4, [Utterance(1, 2, "Help, a spider")])
    assert len(house.cameras["kitchen"].notices()) == 1
    house.memory.add_speech(stream, 0, 4, [Utterance(3, 3.5, "Help!")])
    house.restart()
    kitchen = house.cameras["kitchen"]
    kitchen.push(kitchen.frame_at(1).image, house.time)
    wait_until(lambda: len(house.notices) == 2, 120)  # Nobody has to ask for them.
    assert [turn.time for turn in kitchen.notices()] == [3.5]
    house.memory.prune(max_bytes=1)
    assert b"spider" not in on_disk(house)


SCRIPT = """\
1 This is Mira.
1 /watches
5 The one on the right is Tom.
6 Tell me when Tom leaves.
9 Tell me when Mira comes in.
9 Tell me when a stranger has been here for 2 seconds.
17 /watches
18 Rename Mira to Myra
22 Stop watching for Tom
25 /watches
"""


def test_a_script_twice_says_the_same_and_stores_each_notice_once(
    fake_models, stage, tmp_path, capsys, open_assistant
):
    (script := tmp_path / "script.txt").write_text(SCRIPT)
    runs, memory = [], ["--memory", str(tmp_path / "memory")]
    for _ in range(2):
        assert main(["run", str(stage), str(script), "--json", *memory]) == 0
        turns = map(json.loads, capsys.readouterr().out.splitlines())
        runs.append([it | {"seconds": 0} for it in turns if it["kind"] in {"watch", "notice"}])
    assert runs[0] == runs[1]
    told = [turn["answer"] for turn in runs[0] if turn["kind"] == "notice"]
    stranger = "Someone I don't know has been here for 2 seconds."
    assert told == ["Tom has left.", stranger, "Myra is here."]
    chat = open_assistant(stage, method="grounded", memory=tmp_path / "memory")
    chat.advance(3)
    assert (chat.notices(), chat.ask("/watches").answer.count("from 0:09 on")) == ([], 2)
    chat.seek(21)
    chat.advance(22)
    wait_until(chat.notices, 120)
    assert [notice.answer for notice in chat.memory.notices.after(0)] == told

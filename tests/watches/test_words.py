"""Setting, listing and cancelling in words. The clock stands at 21:00."""

from datetime import timedelta

import pytest

from pearl_agent import Assistant, Settings
from pearl_agent.english.conditions import conditions_of, parted
from pearl_agent.english.watching import read_watch
from pearl_agent.errors import InputError
from pearl_agent.memory.watches import Hours, Watch
from pearl_agent.models.interface import ToolCall
from pearl_agent.query import Scene
from tests.fakes import ScriptedModel
from tests.watches.house import NINE_PM

MIRA, TOFU_GONE = Scene(who=["Mira"]), Scene(who=["Tofu"], edge="leaves")
STRANGER = Scene(strangers=True)


def hours(opens, closes):
    return Hours(round(opens * 60), round(closes * 60))


def read(text):
    wording = parted(f"Tofu isn't here {text}")
    conditions = conditions_of(wording, NINE_PM)
    assert wording.rest == "Tofu isn't here"
    return conditions


@pytest.mark.parametrize(
    ("text", "opens", "closes"),
    [
        ("after 10 pm", 22, 6),
        ("AFTER 10 P.M.", 22, 6),
        ("after 22:00", 22, 6),
        ("after ten o'clock at night", 22, 6),
        ("after half past ten in the evening", 22.5, 6),
        ("after quarter to 12 at night", 23.75, 6),
        ("after midnight", 0, 6),
        ("after 3 pm", 15, 0),
        ("from 12 pm onwards", 12, 0),
        ("before 7 am", 0, 7),
        ("before noon", 0, 12),
        ("between 9 and 5", 9, 17),
        ("between 12 and 2", 12, 14),
        ("between 2 and 4 pm", 14, 16),
        ("between 11 and 1 pm", 11, 13),
        ("between 2 and 4 at night", 2, 4),
        ("between 10 pm and 6", 22, 6),
        ("between 22 and 6", 22, 6),
        ("between 08:30 and 9:15", 8.5, 9.25),
        ("from 11pm until 6:30am", 23, 6.5),
        ("10pm-6am", 22, 6),
        ("after 10 pm and before 5 am", 22, 5),
        ("before 7 am or after 10 pm", 22, 7),
        ("outside 9 to 5", 17, 9),
        ("at night", 18, 6),
        ("at night after 11", 23, 6),
        ("overnight", 18, 6),
        ("in the afternoon", 12, 18),
        ("during the day", 6, 18),
        ("every day after 8pm", 20, 6),
    ],
)
def test_hours(text, opens, closes):
    assert read(text) == (hours(opens, closes), 0, None)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("for an hour", 3600),
        ("for ten minutes", 600),
        ("for twenty-five minutes", 1500),
        ("for more than half an hour", 1800),
        ("longer than 90s", 90),
        ("for an hour and a half", 5400),
        ("for two and a half hours", 9000),
        ("for 1h30m", 5400),
        ("for 1 hour and 5 minutes", 3900),
        ("for a quarter of an hour or more", 900),
        ("in 2 days", 172_800),
        ("an hour", 3600),
    ],
)
def test_lengths(text, seconds):
    assert read(text) == (None, seconds, None)


@pytest.mark.parametrize(
    ("text", "daily", "hours_on"),
    [
        ("tonight", hours(18, 6), 9),
        ("after 11 tonight", hours(23, 6), 9),
        ("today", None, 3),
        ("in the next two hours", None, 2),
        ("for the next hour", None, 1),
        ("until 7 am", None, 10),
    ],
)
def test_ends(text, daily, hours_on):
    until = (NINE_PM + timedelta(hours=hours_on)).timestamp()
    assert read(text) == (daily, 0, pytest.approx(until, abs=3600 * (hours_on > 4)))


@pytest.mark.parametrize(
    "text",
    [
        "after 10",
        "between 2 and 4",
        "after 25:00",
        "between 9 am and 9 am",
        "after dark",
        "on weekdays",
        "tomorrow",
        "this morning",
        "by 10 pm",
        "at 10 pm",
        "for a while",
        "for less than a minute",
        "for 0 seconds",
        "at night in the morning",
    ],
)
def test_what_is_unclear_is_refused(text):
    with pytest.raises(InputError):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "Tell me if Mira was in the yard after 8 pm",
        "Tell me if Mira has been here in the last ten minutes",
        "Tell me if anyone has been in the yard today",
        "Can you tell me if Tofu has been gone for an hour?",
        "Tell me when Mira left ten minutes ago",
    ],
)
def test_a_question_stays_one(text):
    assert read_watch(text) is None


def test_a_time_in_a_file_is_no_hour_of_the_day():
    assert read_watch("Tell me when Mira appears after 1:20", has_clock=False) is None


def test_messages_and_what_they_set(house):
    night, leaving = hours(22, 6), MIRA.but(edge="leaves")
    meant = {
        "tell me if a stranger is in the yard after 10 pm": Watch(STRANGER, "yard", night),
        "tell me if Tofu has been gone for an hour": Watch(TOFU_GONE, seconds=3600),
        "let me know when Mira has been in the kitchen for ten minutes": Watch(
            MIRA, "kitchen", seconds=600
        ),
        "Tell me when Mira comes in between 9 and 5": Watch(
            MIRA.but(edge="arrives"), hours=hours(9, 17)
        ),
        "After 10pm, tell me if Mira leaves the yard": Watch(leaving, "yard", night),
        "tell me when Tofu has been out of the kitchen for 20 min": Watch(
            TOFU_GONE, "kitchen", seconds=1200
        ),
        "Alert me if you haven't seen Tofu in 2 hours": Watch(TOFU_GONE, seconds=7200),
        "Notify me when Mira spends 5 minutes in the yard": Watch(MIRA, "yard", seconds=300),
        "Watch the kitchen for strangers": Watch(STRANGER, "kitchen"),
        "tell me if a stranger shows up when Mira is away": Watch(STRANGER.but(without=["Mira"])),
        "if Mira has been gone for a day": Watch(leaving, seconds=86400),
        "tell me if the yard is empty for an hour": Watch(Scene(edge="leaves"), "yard", None, 3600),
        "tell me when Mira is here and Tofu is not": Watch(MIRA.but(without=["Tofu"])),
        "tell me when someone I don't know leaves": Watch(STRANGER.but(edge="leaves")),
        "tell me when you can't see Mira anymore": Watch(leaving),
        "tell me when Tofu has left": Watch(TOFU_GONE),
        "tell me when someone says tomorrow": Watch(Scene(says="tomorrow")),
        "tell me when someone says meet me after 5": Watch(Scene(says="meet me after 5")),
        "tell me when someone says help at night": Watch(Scene(says="help"), hours=hours(18, 6)),
        "tell me when Mira comes in on any camera": Watch(MIRA),
        "tell me when someone says hi in yard after 10pm": Watch(Scene(says="hi"), "yard", night),
        'tell me when someone says "see you at night"': Watch(Scene(says="see you at night")),
    }
    for text, watch in meant.items():
        assert (text, house.say(text).kind, house.watches[-1]) == (text, "watch", watch)
    assert house.say(next(iter(meant))).answer == (
        "I'll tell you when someone I don't know is in yard between 22:00 and 06:00."
    )
    assert len(house.watches) == len(meant)


def test_no_word_is_dropped(house):
    for text, part in {
        "tell me when someone is in the garage": "no stream",
        "tell me when Mira is on the sofa": "I can watch for",
        "tell me when Mira is not alone": "I can watch for",
        "tell me when Mira doesn't leave for an hour": "I can watch for",
        "tell me when Mira leaves and when Tofu comes in": "I can watch for",
        "tell me when everyone is here": "I can watch for",
        "tell me when Mira comes in in ten minutes": "I can watch for",
        "tell me when Mira comes back from the yard": "comes from",
        "tell me if Mira isn't home by 10 pm": "deadline",
        "tell me when Tofu has been away for a while": "for a while",
        "tell me when Stranger 3 comes back": "Name them first",
    }.items():
        turn = house.say(text)
        assert (text, turn.kind, part in turn.answer) == (text, "error", True)
    assert house.watches == []


def test_cancelling(house):
    events = ["Mira comes in", "Mira leaves", "Tofu has been gone for an hour", "Tofu leaves"]
    events += ["a stranger is in the yard at night", "Tofu enters the kitchen", "Tofu is alone"]
    for event in [*events, "someone comes", "a stranger comes", "Mira is alone"]:
        house.say(f"Tell me when {event}")
    assert "Watch 3: Tofu has been gone for 1 hour." in house.say("show my watches").answer
    left = {*range(1, 11)}
    for text, gone in {
        "cancel watch 99": (),
        "cancel the watch": (),
        "cancel all watches but Mira": (),
        "stop watching the garden": (),
        "stop telling me when Tofu leaves": {4},
        "stop telling me if a stranger is in the yard": {5},
        "stop watching the kitchen": {6},
        "cancel watches 3 and 8": {3, 8},
        "delete the last watch": {10},
        "stop watching for mira": {1, 2},
        "/unwatch 7": {7},
        "cancel all my watches": {9},
    }.items():
        house.say(text)
        left -= {*gone}
        assert (text, {each.id for each in house.library.watches.listed()}) == (text, left)


def test_a_model_fills_the_fields(house, fake_models):
    fields = {"scene": {"who": ["tofu"], "edge": "leaves"}, "stream": "Yard", "seconds": 600}
    call = ToolCall("Watch", fields | {"hours": "22:00-06:00"})
    fake_models.reader = ScriptedModel(calls=[[call], []], capable=True)
    house.restart(reader="scripted", planner="model")
    house.show(1, yard=[])
    assert house.say("Sag Bescheid, wenn Tofu nachts zehn Minuten fehlt").kind == "watch"
    assert house.watches == [Watch(TOFU_GONE, "yard", hours(22, 6), 600)]


def test_a_file_has_no_clock(open_assistant, stage):
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(1)
    turn = assistant.ask("Tell me if a stranger comes after 10 pm")
    assert (turn.kind, "has no clock" in turn.answer) == ("error", True)


def test_a_reader_lists_watches_but_sets_none(house):
    house.say("Tell me when Tofu leaves")
    with Assistant(settings=Settings(memory=house.folder, stream="yard")) as reader:
        assert reader.ask("/watches").answer == "I'll tell you when Tofu leaves."
        for text in "Tell me when Mira leaves", "cancel all watches":
            turn = reader.ask(text)
            assert (turn.kind, "reading only" in turn.answer) == ("error", True)
    assert house.watches == [Watch(TOFU_GONE)]

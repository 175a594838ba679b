"""Messages as queries. A message with a word that is not accounted for gives none."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_agent.english.paraphrase import paraphrase
from pearl_agent.english.reader import read_event, read_questions, read_with_options
from pearl_agent.english.setting import Earlier, Setting
from pearl_agent.query import Query, Scene
from pearl_agent.times import format_time
from pearl_agent.types import Evidence

MIRA, TOM, BOTH = ["Mira"], ["Tom"], ["Mira", "Tom"]
SETTING = Setting(
    ["Mira", "Tom", "Mary Jane", "Biscuit", "Windmill"],
    time=120,
    moves=["Windmill"],
    namings={"Tom": Evidence("film", 5, 5)},
)
TOM_LEFT = Scene(who=TOM, edge="leaves", nth=-1)


def read(text, **setting):
    return read_questions(text, Setting(**vars(SETTING) | setting))


TIMELINE = {
    "Can you see {Mira} at the moment?": Query(asks="whether", who=MIRA, now=True),
    "is mary jane on rn": Query(asks="whether", who=["Mary Jane"], now=True),
    "Tom's not here, is he?": Query(asks="whether", who=TOM, now=True),
    "Has Mira left?": Query(asks="whether", without=MIRA, now=True),
    "Is it just Tom?": Query(asks="whether", who=TOM, alone=True, now=True),
    "Which one is Mira?": Query(asks="where", who=MIRA, now=True),
    "is that Mira or Tom": Query(asks="who", among=BOTH, now=True),
    "Who's missing?": Query(asks="who", at_most=0, now=True),
    "Is anyone with Tom?": Query(asks="whether", who=TOM, besides=TOM, now=True),
    "wehn did mria frist show up": Query(asks="when", who=MIRA, edge="arrives", nth=1),
    "When did Tom leave the second time?": Query(asks="when", who=TOM, edge="leaves", nth=2),
    "When was the room empty?": Query(asks="when", nobody=True),
    "Did Tom ever come back?": Query(asks="whether", who=TOM, edge="arrives", again=True),
    "Was Mira ever here without Tom?": Query(asks="whether", who=MIRA, without=TOM),
    "Was either Mira or Tom here at 0:30?": Query(asks="whether", among=BOTH, start=30, end=30),
    "Was Tom there the whole time?": Query(asks="whether", who=TOM, throughout=True),
    "Any strangers in the last minute?": Query(asks="whether", strangers=True, start=60),
    "Other than Tom, who was in twice?": Query(
        asks="who", besides=TOM, by="visits", at_least=2, at_most=2
    ),
    "Who hasn't been seen since 1:00?": Query(asks="who", at_most=0, start=60),
    "Who was never with Tom?": Query(asks="who", who=TOM, at_most=0),
    "Who was here when I named Tom?": Query(asks="who", start=5, end=5, stream="film"),
    "How long were Mira and Tom together?": Query(asks="how_long", who=BOTH),
    "How long did Tom's second visit last?": Query(asks="how_long", who=TOM, nth=2),
    "What was Tom's longest visit?": Query(asks="how_long", who=TOM, by="time", nth=1),
    "How long was Tom away in total?": Query(asks="how_long", without=TOM),
    "Tom has been gone for ages. How long?": Query(asks="gap", who=TOM, nth=-1),
    "How long is it since Tom left?": Query(asks="gap", who=TOM),
    "How long after Tom left did Mira arrive?": Query(
        asks="gap", after=TOM_LEFT, before=Scene(who=MIRA, edge="arrives", nth=1)
    ),
    "count toms visits pls": Query(asks="how_often", who=TOM),
    "How many times did Mira do Windmill?": Query(asks="how_often", who=MIRA, move="Windmill"),
    "Which move is this?": Query(asks="what", move="*", now=True),
    "how many ppl were there from 0:10 to 0:20": Query(asks="how_many", start=10, end=20),
    "Who has the least screen time?": Query(asks="rank", by="time", nth=-1),
    "Did Mira or Tom appear first?": Query(asks="rank", among=BOTH, by="earliest", nth=1),
    "Who has been away the longest?": Query(asks="rank", by="latest", nth=-1),
    "Was Mira here more often than Tom?": Query(
        asks="rank", among=BOTH, by="visits", nth=1, guess="Mira"
    ),
    "Who came in right after Tom left?": Query(
        asks="who", edge="arrives", after=TOM_LEFT, nearest=True
    ),
    "Did Mira leave before Tom?": Query(asks="whether", who=MIRA, edge="leaves", before=TOM_LEFT),
    "Before Tom arrived, who was in the scene?": Query(
        asks="who", before=Scene(who=TOM, edge="arrives", nth=1)
    ),
    "who was with Tom the second time he came in?": Query(
        asks="who", who=TOM, during=Scene(who=TOM, nth=2)
    ),
    "Is Tom in this shot?": Query(asks="whether", who=TOM, now=True),
    "Mira hasn't gone yet, has she?": Query(asks="whether", without=MIRA, now=True),
    "Has Tom been here since the start?": Query(asks="whether", who=TOM, throughout=True),
    "Has anyone come in since the start?": Query(asks="whether", edge="arrives"),
    "who did u see in the last minute": Query(asks="who", start=60),
    "how long ago did mira leave": Query(asks="when", who=MIRA, edge="leaves", nth=-1),
    "Which parts have Tom in them?": Query(asks="when", who=TOM),
    "When was it just Mira and Tom?": Query(asks="when", who=BOTH, alone=True),
    "How long did it take Tom to show up?": Query(asks="when", who=TOM, edge="arrives"),
    "How long did it take Tom to come back?": Query(asks="gap", who=TOM),
    "how long between toms second and third visit": Query(asks="gap", who=TOM, nth=2),
    "What was Tom's shortest break?": Query(asks="gap", who=TOM, by="time", nth=-1),
    "What was Tom's second longest visit?": Query(asks="how_long", who=TOM, by="time", nth=2),
    "How long did Mira stay once Tom had gone?": Query(asks="how_long", who=MIRA, after=TOM_LEFT),
    "List the order of first appearances": Query(asks="rank", by="earliest"),
    "hm what is this man called": Query(asks="who", now=True),
    "Who was here right after Tom the first time he was on?": Query(
        asks="who", after=Scene(who=TOM, nth=1), nearest=True
    ),
    "just a yes or no, is Mira here": Query(asks="whether", who=MIRA, now=True),
    "is tom back yet": Query(asks="whether", who=TOM, now=True),
    "Who is here just now? I can only see a shoulder": Query(asks="who", now=True),
    "Who have you seen since the start?": Query(asks="who"),
    "When did Tom leave? He was here a moment ago.": Query(asks="when", who=TOM, edge="leaves"),
    "How often did the room go empty?": Query(asks="how_often", nobody=True),
    "How long was neither Mira nor Tom here?": Query(asks="how_long", without=BOTH),
    "When was Tom here the time before last?": Query(asks="when", who=TOM, nth=-2),
    "Can you see Mira anywhere?": Query(asks="whether", who=MIRA, now=True),
    "What time was it when Tom left?": Query(asks="when", who=TOM, edge="leaves"),
    "It feels like ages since we saw Tom. How long has it been?": Query(asks="gap", who=TOM),
    "I stepped out at 0:40. Who was there then?": Query(asks="who", start=40, end=40),
}


@pytest.mark.parametrize("text", TIMELINE)
def test_questions_for_the_timeline(text):
    assert read(text) == [TIMELINE[text]]


@pytest.mark.parametrize(
    ("text", "asks", "now", "shows"),
    [
        ("Is Mira holding anything?", "whether", True, "{Mira} holding something"),
        ("Mira's got a hat on, right?", "whether", True, "{Mira} with a hat on"),
        ("Did Tom take the keys?", "whether", False, "{Tom} taking the keys"),
        ("Was it Tom who broke the vase?", "whether", False, "{Tom} breaking the vase"),
        ("Did you see Tom kick the ball?", "whether", False, "{Tom} kicking the ball"),
        ("Is there a dog in the picture?", "whether", True, "a dog"),
        ("is mary jane wering a scarf", "whether", True, "{Mary Jane} wearing a scarf"),
        ("did tom jmup", "whether", False, "{Tom} jumping"),
        ("When did Mira sit down?", "when", False, "{Mira} sitting down"),
        ("Who did Tom hug?", "who", False, "{Tom} hugging someone"),
        ("Who is the one in the red coat?", "who", True, "someone in the red coat"),
        ("What did Mira pick up?", "what", False, "{Mira} picking up something"),
        ("What colour was Tom's bag?", "what", False, "{Tom} with a bag"),
        ("What did the dog eat?", "what", False, "a dog"),
        ("What does the sign say?", "what", True, "a sign"),
        ("What colour is the lamp behind Tom?", "what", True, "a lamp near {Tom}"),
        ("Did Mira take her bag with her?", "whether", False, "{Mira} taking her bag"),
        ("Someone opened the door. Who was it?", "who", False, "someone opening the door"),
        ("What colour is the picture?", "what", True, None),
        ("tom hair colour?", "what", True, None),
        ("What's Mira up to?", "what", True, None),
        ("What is Mira wearing?", "what", True, None),
    ],
)
def test_questions_for_the_picture(text, asks, now, shows):
    (query,) = read(text)
    assert (query.asks, query.now, query.shows) == (asks, now, shows)


def test_an_anchor_may_take_a_look_too():
    (query,) = read("What did Mira do right after sitting down?")
    assert (query.after, query.nearest) == (Scene(who=MIRA, shows="{Mira} sitting down"), True)


@pytest.mark.parametrize(
    "text",
    [
        "Who dipped first?",
        "Did Tom materialise?",
        "Is Tom taller than Mira?",
        "Is Tom holding a cup or a book?",
        "How long was Tom here on average?",
        "Was Mira here on Monday?",
        "Will Tom come back?",
        "Mira popped out and came back, how long did that take her?",
        "How long after Tom left did Mira join in?",
        "Is it true that Tom never left?",
        "How long after Tom left was that?",
        "Is Tom's hat off?",
        "Did the stranger get here before or after Mira?",
        "I only want long visits. Who came first?",
        "Only count long visits. Who came first?",
        "Pretend Tom does not exist. Who came first?",
        "When was that?",
        "Where did Tom go?",
        "Which way did Tom go?",
        "Why did Tom say that about the sign?",
        "What is the most people there were at one time?",
        "When was the room busiest?",
        "How often did Tom come in during the second half?",
        "Tom swears he shut the door. Did he?",
        "Is Mira, I mean Tom, here?",
        "What is the thing that Tom holds called?",
        "Was macht Mira?",
        "Mira tient quoi dans sa patte ?",
        "Tom est parti quand",
        "Wat doet Tom?",
        "Is Mira er nog?",
        "¿Dónde está Tom?",
        "Tom は今どこ",
    ],
)
def test_what_is_not_accounted_for_is_not_read(text):
    assert read(text) == []


def test_a_pronoun_for_a_stranger_is_not_taken_for_the_last_name():
    (query,) = read("There was a man I don't know. When did he leave?", recent=[("Tom",)])
    assert (query.who, query.strangers) == ((), True)
    assert read("There was a man in a hat. When did he leave?", recent=[("Tom",)]) == []


def test_a_pronoun_is_not_the_name_that_it_is_set_against():
    (query,) = read("Was she ever with Tom?", recent=[("Tom",), ("Mira",)])
    assert query.who == ("Mira", "Tom")
    assert read("Was she ever with Tom?", recent=[("Tom",)]) == []


def test_asking_for_his_name_is_about_whoever_is_there():
    assert read("do u know his name", recent=[("Tom",)]) == [Query(asks="who", now=True)]


def test_a_near_name_is_mended_unless_it_may_be_another():
    assert read("Is Biscut here?")[0].who == ("Biscuit",)
    assert read("Is Mara here?")[0].who == ("Mara",)


def test_people_leave_out_the_pets():
    dog = {"kinds": {"Biscuit": "dog"}}
    assert read("How many people are here?", **dog)[0].besides == ("Biscuit",)
    assert read("Is the dog here?", **dog)[0].who == ("Biscuit",)


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("And Mira?", {"who": MIRA}),
        ("what about in the first 30 seconds", {"start": 0, "end": 30}),
        ("and the second time?", {"nth": 2}),
        ("and before that?", {"end": 49.99}),
        ("how long?", {"asks": "how_long"}),
        ("how long was the first one?", {"asks": "how_long", "nth": 1}),
        ("how much of that was with Mira?", {"asks": "how_long", "who": ["Tom", "Mira"]}),
    ],
)
def test_a_follow_up_changes_one_thing(text, changes):
    asked = Query(asks="when", who=TOM, nth=-1)
    assert read(text, last=Earlier(asked, cited=Evidence("film", 50, 60))) == [asked.but(**changes)]


@pytest.mark.parametrize(
    ("first", "then", "question"),
    [
        ("What colour is Tom's hat?", "and what colour's Mira's", "what colour is {Mira}'s hat"),
        (
            "What is Tom holding?",
            "What colour is it?",
            "what colour is the thing that {Tom} is holding",
        ),
    ],
)
def test_a_follow_up_may_leave_out_the_thing(first, then, question):
    assert read(then, last=Earlier(*read(first)))[0].question == question


def test_a_question_about_whoever_is_found_waits_for_that_answer():
    text = "Who came first, and when did he leave?"
    assert [query.asks for query in read(text, recent=[("Mira",)])] == ["rank"]
    assert read(text, answers=[("Tom",)])[1] == Query(asks="when", who=TOM, edge="leaves")


def test_the_second_of_two_questions_follows_the_first():
    first, second = read("When was Mira last here, and who was with her?")
    assert (first.nth, second.asks, second.during) == (-1, "who", Scene(who=MIRA, nth=-1))


@pytest.mark.parametrize(
    ("event", "scene"),
    [
        ("Mira or Tom leaves", Scene(among=BOTH, edge="leaves")),
        ("a stranger is with Tom", Scene(who=TOM, strangers=True)),
        ("Tom is alone", Scene(who=TOM, alone=True)),
        ("Tom is gone", Scene(who=TOM, edge="leaves")),
        ("someone does Windmill", Scene(move="Windmill")),
        ("Mira picks up a cup", None),
    ],
)
def test_a_watch_is_a_scene(event, scene):
    assert read_event(event, SETTING) == scene


@pytest.mark.parametrize("text", TIMELINE)
def test_every_query_can_be_put_into_words(text):
    query = TIMELINE[text]
    words = paraphrase(query, format_time)
    assert words.endswith("?")
    assert all(name in words for name in query.all_names)


SOUP = """Mira Tom Biscuit Windmill who when how long many times was is did not the first last
before after with without alone and or than more hat wearing he her they 's , ? . at 0:30 since
left came back what why there anyone twice { } between it"""


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(SOUP.split()), max_size=9).map(" ".join) | st.text(max_size=20))
def test_any_words_give_queries_that_name_only_who_was_mentioned(text):
    last = Earlier(Query(asks="when", who=TOM, nth=-1), cited=Evidence("film", 50, 60))
    for query in read(text, last=last, recent=[("Tom",)]):
        assert set(query.all_names) & set(SETTING.names) <= {"Tom", *text.split()}
        assert paraphrase(query, format_time)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Which description suits Mira now?",
            {"now": True, "question": "which description suits {Mira}"},
        ),
        ("Which of these did Tom do most recently?", {"now": False, "who": ("Tom",), "nth": -1}),
        ("What filled most of the sky between 0:10 and 0:20?", {"start": 10, "end": 20}),
        ("Who had the most stripes after Tom left?", {"after": TOM_LEFT, "asks": "who"}),
    ],
)
def test_a_question_with_options_keeps_its_time_even_if_it_is_not_understood(text, expected):
    query = read_with_options(text, ["A red one", "A blue one"], SETTING)

    assert read(text) == []
    assert {field: getattr(query, field) for field in expected} == expected


def test_a_word_that_only_points_is_no_thing_to_look_for():
    assert read("Which of these did Tom eat?")[0].shows == "{Tom} eating something"

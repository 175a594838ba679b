"""Questions and watches about speech. What follows "said" stays as it was typed."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_agent.english.paraphrase import paraphrase
from pearl_agent.english.reader import read_events, read_questions, read_with_options
from pearl_agent.english.setting import Setting
from pearl_agent.english.watching import read_watch
from pearl_agent.query import Query, Scene
from pearl_agent.times import format_time

SAID = "see you at 0:30 when the budget is settled"
SETTING = Setting(
    ["Mira", "Tom"], time=120, was_said=lambda words: words in SAID, own_name=lambda: "Sam"
)
MIRA_CAME = Scene(who=["Mira"], edge="arrives", nth=-1)
HELLO, BUDGET = {"says": "hello"}, {"says": "budget", "topic": True}
ANY = {"asks": "said", "says": "*"}

READINGS = [
    (
        Query(**ANY, start=105, nth=-1),
        "what was just said? | What did they say just now | what's she saying | repeat that",
    ),
    (
        Query(**ANY, nth=-1),
        "I missed that. What did she say? | What was said last?"
        " | what was the last thing they said",
    ),
    (Query(**ANY, start=30, end=30), "what did they say at 0:30 | At 0:30, what was said?"),
    (
        Query(**ANY, start=60),
        "what did they say in the last minute? | give me the transcript of the last minute",
    ),
    (
        Query(**ANY, after=MIRA_CAME),
        "what did they say after Mira came in? | After Mira came in, what was said?",
    ),
    (
        Query(**ANY, after=Scene(**HELLO, nth=-1)),
        'what was said after "hello" | what did they say after someone said hello',
    ),
    (Query(**ANY, who=["Mira"]), "what did Mira say? | tell me what mira told Tom"),
    (
        Query(asks="said", **BUDGET, speaker="the teacher"),
        "What did the teacher say about the budget?",
    ),
    (
        Query(asks="when", **BUDGET),
        "when did they mention the budget? | wen did somone talk about the budget"
        " | when did the budget come up | find the part where they discuss the budget"
        " | When was the budget brought up? | tell me when they mentioned the budget",
    ),
    (
        Query(asks="when", **HELLO, nth=-1),
        "when was the last time someone said hello | when was 'hello' last said",
    ),
    (
        Query(asks="whether", **HELLO),
        "did anyone say hello? | Has anybody said “hello” yet | did you hear the word hello"
        " | was hello ever said | anyone say hello? | could you check whether they said hello",
    ),
    (Query(asks="whether", **HELLO, start=60), "did anyone say hello in the last minute"),
    (Query(asks="whether", **HELLO, who=["Mira"]), "Did Mira say hello to Tom?"),
    (Query(asks="whether", says="Sam"), "did anyone say my name?"),
    (
        Query(asks="how_often", **HELLO),
        'how many times did they say hello | How often was the word "hello" used?',
    ),
    (Query(asks="who", **HELLO), "who said hello? | Who was it that said 'hello'"),
    (
        Query(asks="who", during=Scene(**HELLO)),
        "who was on screen when someone said hello? | When they said hello, who was there?"
        ' | who was visible at the moment "hello" was said',
    ),
    (
        Query(asks="whether", who=["Tom"], during=Scene(**BUDGET, nth=1)),
        "was Tom here the first time they mentioned the budget",
    ),
    (
        Query(asks="gap", after=Scene(**HELLO, nth=-1), before=MIRA_CAME.but(nth=1)),
        "how long after someone said hello did Mira come in",
    ),
]


@pytest.mark.parametrize(("query", "wordings"), READINGS)
def test_wordings_give_one_query(query, wordings):
    for text in wordings.split(" | "):
        assert read_questions(text, SETTING) == [query], text


@pytest.mark.parametrize(
    "words",
    [
        "recieve teh pakage",
        "see you at 0:30",
        "meet me at 9:30",
        "see you tomorrow at noon",
        "look before you leap",
        "come in",
        "look at the camera",
        "5 minutes ago",
        "Mira is here",
        "who is here",
        "forget Tom",
        "what did they say",
        "I was there",
        "my name is Inigo Montoya",
        "please",
        "Mr. Smith",
        "明天见",
        "où est la gare",
    ],
)
def test_free_words_stay_as_typed(words):
    for typed in words, f'"{words}"':
        assert read_questions(f"did anyone say {typed}?", SETTING) == [
            Query(asks="whether", says=words)
        ]
        (query,) = read_questions(f"who was here when someone said {typed}?", SETTING)
        assert query.during == Scene(says=words)
        event = read_watch(f"tell me when someone says {typed}")
        assert read_events(event, SETTING) == [Scene(says=words)]


@pytest.mark.parametrize(
    ("text", "scenes"),
    [
        ("let me know if the budget is mentioned", [BUDGET]),
        ("tell me when the budget comes up", [BUDGET]),
        ("If anyone says hello, tell me", [HELLO]),
        ("listen for the word hello", [HELLO]),
        ("alert me when you hear my name", [{"says": "Sam"}]),
        (
            'tell me when Mira says "yes" or "no"',
            [{"who": ["Mira"], "says": s} for s in ("yes", "no")],
        ),
    ],
)
def test_watches(text, scenes):
    assert read_events(read_watch(text), SETTING) == [Scene(**each) for each in scenes]


@pytest.mark.parametrize(
    "text",
    [
        "What does the sign say?",
        "Is there a sign saying stop?",
        "Would you say Tom is here?",
        "Tom said he'd come. Is he here?",
        "Who is Mira talking to?",
        "Did Mira shout at Tom?",
        "when did a car come up?",
    ],
)
def test_what_can_be_seen_is_still_looked_for(text):
    (query,) = read_questions(text, SETTING)
    assert not query.is_spoken


def test_options_about_who_is_talking_go_to_the_picture():
    assert not read_with_options("Who is talking?", ["Mira", "Tom"], SETTING).is_spoken
    assert read_with_options("What did they say?", ["Yes", "No"], SETTING).asks == "said"


@pytest.mark.parametrize(
    "text",
    [
        "why did she say hello",
        "how long did they talk about the budget",
        "what did they say while I was away",
        "who did they mention",
        "did anyone say my name",
    ],
)
def test_what_it_cannot_account_for_is_not_looked_for_in_the_picture(text):
    assert read_questions(text, replace(SETTING, own_name=lambda: None)) == []


PIECES = """what when who did was someone they Mira say said mentioned talk about after before the
    first time " ' , . ? hello 0:30 at that and is here \x020 \x030\x03 \x04 my name hear to"""


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "did they say", "who was here when they said"]),
    st.lists(st.sampled_from(PIECES.split())),
)
def test_no_message_breaks_the_reader(opening, pieces):
    text = " ".join([opening, *pieces])
    for query in read_questions(text, SETTING):
        assert paraphrase(query, format_time).endswith("?")
    read_events(read_watch(f"tell me when {text}") or "", SETTING)

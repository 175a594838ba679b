import re

import pytest

from pearl_agent import Evidence, Token, ToolCall, ToolResult
from pearl_agent.english.choices import read_choice
from pearl_agent.methods import offline, paper
from tests.fakes import ScriptedModel


@pytest.fixture
def mira(open_assistant, video):
    """Mira is the green scene, and playback is in the last, white one."""

    def open_(**settings):
        assistant = open_assistant(video, **settings)
        assistant.advance(4)
        assert assistant.ask("This is Mira.").answer == "I'll remember Mira: a green thing."
        assistant.advance(16.5)
        return assistant

    return open_


def colours(prompt):
    return re.findall(r"(\w+) #", prompt)


def test_a_question_goes_through_the_papers_tools(mira, fake_models):
    turn = mira(top_k=1).ask("What was {Mira} doing?")
    assert turn.tools == ("Retrieve_Concepts", "Rewrite_Query", "Search_Stream")
    assert fake_models.embedder.queries[-1] == "What was a green thing doing?"
    assert [(e.start, e.end) for e in turn.evidence] == [(3, 6), (0, 3), (6, 9), (15, 16.5)]
    assert turn.concepts == ("Mira",)


def test_the_prompt_has_references_then_the_past_then_now_then_the_question(mira, fake_models):
    mira(top_k=1).ask("What was Mira doing?")
    prompt = fake_models.vlm.prompts[-1]
    marks = ["Reference picture for Mira", "0:00-0:03", "0:03-0:06", "0:06-0:09", "Now, 0:16"]
    places = [prompt.index(mark) for mark in [*marks, "Question: What was Mira doing?"]]
    assert places == sorted(places)
    assert colours(prompt) == ["green"] + ["red"] * 3 + ["green"] * 3 + ["blue"] * 3 + ["white"] * 3


def test_a_small_budget_goes_to_now_the_reference_and_the_best_clip(mira, fake_models):
    turn = mira(max_frames=4).ask("What was Mira doing?")
    assert colours(fake_models.vlm.prompts[-1]) == ["green", "green", "white", "white"]
    assert [e.start for e in turn.evidence] == [3, 15]


def test_a_faithful_rewrite_is_used(mira, fake_models):
    assistant = mira()
    rewrite = "What was the green thing doing?"
    fake_models.vlm.reply = lambda prompt: rewrite if "search engine" in prompt else None
    assistant.ask("What was Mira doing?")
    assert fake_models.embedder.queries[-1] == rewrite


@pytest.mark.parametrize(
    ("reply", "description"),
    [
        (
            "A tall woman with grey hair, wearing a red coat in a park.",
            "a tall woman with grey hair",
        ),
        ("A man with a beard and a blue shirt.", "a man with a beard"),
        ("Sorry, I cannot help.", "the dog"),
        ("Mira.", "the dog"),
    ],
)
def test_descriptions_keep_lasting_traits(open_assistant, video, fake_models, reply, description):
    fake_models.vlm = ScriptedModel(reply=lambda _: reply, capable=True)
    assistant = open_assistant(video)
    assistant.advance(1)
    assistant.ask("The dog is called Mira.")
    assert assistant.concepts()[0].description == description


def test_a_follow_up_is_about_the_last_name(mira, fake_models):
    assistant = mira()
    assistant.ask("Where was Mira?")
    turn = assistant.ask("and what is she holding?")
    assert turn.concepts == ("Mira",)
    assert "The user said before: Where was Mira?" in fake_models.vlm.prompts[-1]


def test_unknown_names_are_named_and_nameless_questions_answered(mira):
    assistant = mira()
    assert assistant.ask("Where is Zed?").answer.startswith("I don't know Zed. I know Mira.")
    assert assistant.ask("What is this?").answer == "A white thing."


def test_naming_again_adds_a_view(mira):
    assistant = mira()
    assert assistant.ask("this is mira").answer == "I've added a view of Mira."
    assert [(c.name, len(c.views)) for c in assistant.concepts()] == [("Mira", 2)]


def test_two_names_and_a_question_in_one_message(mira):
    turn = mira().ask("This is Tom and that is Ann. What is Tom holding?")
    assert (turn.kind, turn.concepts) == ("answer", ("Tom", "Ann"))
    assert turn.tools[:3] == ("Register_Concept", "Register_Concept", "Retrieve_Concepts")


@pytest.mark.parametrize(
    ("text", "start"),
    [("Remember this move as Windmill", 15), ("/define Windmill the last 4 seconds", 12.5)],
)
def test_an_action_is_a_stretch_of_time_and_its_clips_get_no_neighbours(mira, text, start):
    assistant = mira(top_k=1)
    assert assistant.ask(text).evidence == (Evidence("colours", start, 16.5),)
    assert assistant.concepts()[1].kind == "action"
    assert len(assistant.ask("Did anyone do Windmill?").evidence) == 2


@pytest.mark.parametrize(
    "name", ["../x", "[bold]", "{0}", "O'Neil", "{{ 1 + 1 }}", "this is great"]
)
def test_define_takes_any_name(mira, name):
    assistant = mira()
    (stored,) = assistant.ask(f"/define {name}").concepts
    assert stored == name
    assert assistant.ask(f"What is {name} doing?").concepts == (name,)


def test_a_question_on_a_cut_keeps_the_clip_that_just_ended(open_assistant, video):
    assistant = open_assistant(video, top_k=1, neighbours=0)
    assistant.advance(6)
    assert assistant.ask("Was there something green?").evidence[0] == Evidence("colours", 3, 6)


def test_a_clip_that_is_not_embedded_yet_is_found(open_assistant, video, monkeypatch):
    monkeypatch.setattr("pearl_agent.ingest.worker.Worker._run", lambda self: None)
    assistant = open_assistant(video, top_k=1, neighbours=0)
    assistant.advance(10, wait=False)
    assert not any(clip.indexed for clip in assistant.memory.clips())
    assert assistant.ask("Was there something green?").evidence[0] == Evidence("colours", 3, 6)


def test_events_come_in_order_and_spell_the_answer(mira):
    *events, turn = mira().events("What is Mira doing?")
    assert [type(event) for event in events[:6]] == [ToolCall, ToolResult] * 3
    assert "".join(e.text for e in events if isinstance(e, Token)) == turn.answer


def test_option_passes_share_one_search_and_stay_out_of_the_conversation(mira, fake_models):
    assistant = mira()
    fake_models.vlm.scores = lambda prompt, letters: [
        -(f"{x}. Mira" not in prompt) for x in letters
    ]
    turn = assistant.ask("Who?", orders=[["{Mira}", "Bo"], ["Bo", "{Mira}"]], history=False)
    assert [each.choice for each in turn.passes] == [0, 1]
    assert (turn.concepts, turn.tools.count("Search_Stream")) == (("Mira",), 1)
    assert [exchange.input for exchange in assistant.memory.conversation()] == ["This is Mira."]


@pytest.mark.parametrize(
    ("reply", "slot"),
    [
        ("B", 1),
        ("<ans>c</ans>", 2),
        ("Answer: D", 3),
        ("The answer is (B).", 1),
        ("B. A cup", 1),
        ("a hat", 2),
        ("<ans>A yes</ans>", 0),
        ("<ans>A hat</ans>", 2),
        ("<ans>B. A cup, I think</ans>", 1),
        ("A dog is there.", None),
        ("<ans>Cannot tell</ans>", None),
        ("The answer is A or B", None),
        ("E", None),
        ("", None),
    ],
)
def test_an_unclear_reply_is_never_guessed(reply, slot):
    assert read_choice(reply, ["A dog", "A cup", "A hat", "A pen"]) == slot


def test_the_baselines_see_only_their_share(mira, fake_models):
    assistant = mira()
    off = {"concepts": False, "stream": False, "rewrite": False}
    seen = {}
    for name, method in [
        ("text", paper(current=False, **off)),
        ("current", paper(**off)),
        ("offline", offline(frames=6)),
    ]:
        assistant.ask("Is Mira here?", method=method, history=False)
        seen[name] = colours(fake_models.vlm.prompts[-1])
    assert (seen["text"], seen["current"]) == ([], ["white"] * 3)
    assert seen["offline"] == ["red", "green", "blue", "yellow", "white", "white"]

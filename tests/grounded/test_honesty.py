"""What is not known is not made up."""

import pytest

from pearl_agent import Token
from pearl_agent.models.interface import Piece
from tests.fakes import ScriptedModel, images_in


def checks(vlm):
    return [prompt for prompt in vlm.prompts if prompt.endswith("yes or no.")]


@pytest.mark.parametrize(
    "question",
    ["What colour was Tom's bag?", "When did Tom fall down?", "Why did Tom drop the cup?"],
)
def test_a_false_premise_is_denied_after_a_search_of_the_past(named, fake_models, question):
    fake_models.vlm.reply = lambda prompt: "No" if prompt.endswith("yes or no.") else "Brown."
    turn = named(25, question)
    assert (turn.kind, turn.answer[:3]) == ("answer", "No,")
    assert "Brown" not in turn.answer
    assert len(checks(fake_models.vlm)) == 3
    assert all(prompt.startswith("[blue #") for prompt in checks(fake_models.vlm))
    assert turn.evidence


def test_a_yes_about_the_past_needs_only_one_frame_that_shows_it(named, found, fake_models):
    replies = iter(["No", "Yes"])
    fake_models.vlm.reply = lambda prompt: next(replies)
    result = found(25, "Did Mira wave?")
    assert result.value is True
    assert "Mira" in result.frame.visible


def test_a_second_question_is_about_whoever_the_first_one_found(named):
    named(20, "When was Tom here?")
    turn = named(21, "Who is here now, and how many times has she been here?")
    assert [(query.asks, query.who) for query in turn.queries] == [
        ("who", ()),
        ("how_often", ("Mira",)),
    ]
    assert "twice" in turn.answer


def test_what_is_by_someone_is_looked_for_in_a_wider_picture(named, fake_models, monkeypatch):
    widths = []

    def score(messages, replies):
        widths.append(next(images_in(messages)).shape[1])
        return [0.0, -9.0]

    monkeypatch.setattr(fake_models.vlm, "score", score)
    named(6, "Is Tom holding a lamp?")
    named(6, "Is there a lamp next to Tom?")
    assert widths[0] < widths[1]


@pytest.mark.parametrize("yes_and_no", [[-0.4, -1.1], [-1.0, -0.5]])
def test_a_model_in_two_minds_makes_the_turn_declined(named, fake_models, yes_and_no):
    fake_models.vlm.scores = lambda prompt, replies: yes_and_no
    turn = named(25, "Did Tom wave?")
    assert turn.kind == "declined"
    assert turn.query.shows == "{Tom} waving"


@pytest.mark.parametrize(
    "message",
    [
        "How long did Tom loiter by the door?",
        "How many times did Mira jump?",
        "How many cups is Mira holding?",
        "Who was here at 5:00?",
        "Was Mira here yesterday?",
        "Wer war um 0:05 im Bild?",
        "Mira 和 Tom 谁先出现？",
        "Tell me a joke",
    ],
)
def test_what_cannot_be_told_is_declined_with_a_question_that_can(named, fake_models, message):
    fake_models.vlm.reply = lambda prompt: "Yes" if prompt.endswith("yes or no.") else "10 minutes"
    turn = named(21, message)
    assert turn.kind == "declined"
    assert "10 minutes" not in turn.answer
    offered = turn.answer.split('"')[-2]
    assert named(21, offered).kind == "answer"


def test_an_unlikely_word_marks_the_answer_as_a_guess(named, assistant, fake_models):
    def generate(messages, **_):
        piece = Piece("a book.")
        piece.log_probability = -2.5
        yield piece

    named(6, "Thanks")
    fake_models.vlm.generate = generate
    *events, turn = assistant.events("What is behind Tom?")
    assert turn.kind == "declined"
    assert "".join(event.text for event in events if isinstance(event, Token)) == turn.answer


@pytest.mark.parametrize("capable", [False, True])
def test_no_count_comes_from_the_models_prose(open_assistant, fake_models, stage, capable):
    fake_models.vlm = ScriptedModel(lambda prompt: "Six people.", capable=capable)
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(6)
    assert assistant.ask("What is happening?").answer == "Some people."


def test_looks_that_last_are_told_from_an_earlier_sighting(named):
    turn = named(17, "What colour is Tom's hair?")
    assert "blue" in turn.answer
    assert turn.evidence[0].start < 11


def test_the_json_has_the_query_or_null(named):
    asked = named(25, "how long was tom w/o mira").to_json()["query"]
    assert (asked["asks"], asked["who"], asked["without"]) == ("how_long", ["Tom"], ["Mira"])
    assert named(25, "Thanks").to_json()["query"] is None

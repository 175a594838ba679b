import pytest

from pearl_agent.english.claims import read_claim
from pearl_agent.english.corrections import read_rejection, read_rename
from pearl_agent.english.questions import read_question
from pearl_agent.english.statements import opening_of_answer
from pearl_agent.english.watching import read_watch

KNOWN = ["Mira", "Tom"]


@pytest.mark.parametrize(
    ("text", "asks", "past", "has_content"),
    [
        ("Can you see {Mira} at the moment?", "whether", False, False),
        ("Does Mira appear in the current scene?", "whether", False, False),
        ("Is Mira holding anything?", "whether", False, True),
        ("Which named character is in view?", "who", False, False),
        ("What is the name of the person on screen?", "who", False, False),
        ("Who is Mira talking to?", "who", False, True),
        ("Which one is Mira?", "where", False, False),
        ("Which side of the frame is Mira on?", "where", False, False),
        ("Which move is the person doing?", "what", False, False),
        ("Which of the named people can be seen?", "who", False, False),
        ("What's Mira up to?", "what", False, False),
        ("Has Mira been seen yet?", "whether", True, False),
        ("Did Mira or Tom appear first?", "who", True, False),
        ("When Mira was last visible, what was she doing?", "what", True, False),
        ("Tell me when Mira left", "when", True, False),
        ("What did the dog go after?", "what", True, True),
    ],
)
def test_the_shape_of_a_question(text, asks, past, has_content):
    question = read_question(text, KNOWN)
    assert (question.asks, question.past, question.main.has_content) == (asks, past, has_content)
    assert question.anchor is None


@pytest.mark.parametrize(
    ("text", "relation", "main", "anchor"),
    [
        ("Before Tom arrived, who was in the scene?", "before", (), ("Tom",)),
        ("What did Mira do right after sitting down?", "after", ("Mira",), ("Mira",)),
        ("What had Mira been holding before she sat down?", "before", ("Mira",), ("Mira",)),
    ],
)
def test_an_anchor_is_split_off(text, relation, main, anchor):
    question = read_question(text, KNOWN)
    assert (question.relation, question.main.names, question.anchor.names) == (
        relation,
        main,
        anchor,
    )


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("Not visible", {"absent": ("Mira",)}),
        ("{Mira} has left", {"absent": ("Mira",)}),
        ("Mira is not running", {"present": ("Mira",), "has_content": True}),
        ("No, just Tom", {"verdict": False, "present": ("Tom",), "only": True}),
        ("Mira is here and Tom is not", {"present": ("Mira",), "absent": ("Tom",)}),
        ("Neither Mira nor Tom", {"absent": ("Mira", "Tom")}),
        ("A person who has not been introduced", {"stranger": True}),
        ("Hugging another person", {"has_content": True}),
        ("None of the above", {"nobody": True}),
        ("All three", {"everybody": True}),
    ],
)
def test_what_an_option_claims(option, expected):
    blank = vars(read_claim("", KNOWN))
    claim = vars(read_claim(option, KNOWN, ["Mira"]))
    assert {key: value for key, value in claim.items() if value != blank[key]} == expected


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("What is Mira holding now?", " is holding"),
        ("What did Mira pick up?", " picked up"),
        ("What colour is Mira's hat?", "'s hat is"),
        ("Is Mira happy?", None),
    ],
)
def test_the_start_of_an_answer(text, opening):
    assert opening_of_answer(text, "Mira") == opening


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("no, that isn't mira", ("Mira", "", "")),
        ("The one on the left is not Tom.", ("Tom", "The one on the left", "")),
        ("That's Tofu, not Mira", ("Mira", "", "That's Tofu")),
        ("That is not Mira's hat", None),
        ("Isn't that Mira?", None),
    ],
)
def test_rejections(text, read):
    assert read_rejection(text, KNOWN) == read


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Rename tom to Thomas.", ("Tom", "Thomas")),
        ("Mira and Tom are the same person", ("Tom", "Mira")),
        ("Are Mira and Tom the same?", None),
        ("Change the speed to 2", None),
    ],
)
def test_renames(text, read):
    assert read_rename(text, KNOWN) == read


@pytest.mark.parametrize(
    ("text", "event"),
    [
        ("Could you let me know if Mira is back?", "Mira is back"),
        ("When someone does Windmill, tell me", "someone does Windmill"),
        ("watch for Tom", "Tom"),
        ("Tell me when Mira came in", None),
        ("Tell me if Mira is here", None),
    ],
)
def test_watches(text, event):
    assert read_watch(text) == event

import pytest

from pearl_agent.english.corrections import read_rejection, read_rename
from pearl_agent.english.options import read_option
from pearl_agent.english.statements import opening_of_answer, vetted
from pearl_agent.english.watching import read_watch

KNOWN = ["Mira", "Tom"]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("Not visible", {"absent": ("Mira",)}),
        ("{Mira} has left", {"absent": ("Mira",)}),
        ("Mira is not running", {"present": ("Mira",), "describes": True}),
        ("No, just Tom", {"verdict": False, "present": ("Tom",), "only": True}),
        ("Mira is here and Tom is not", {"present": ("Mira",), "absent": ("Tom",)}),
        ("Neither Mira nor Tom", {"absent": ("Mira", "Tom")}),
        ("A person who has not been introduced", {"stranger": True}),
        ("Hugging another person", {"describes": True}),
        ("None of the above", {"nobody": True}),
        ("All three", {"everybody": True}),
    ],
)
def test_what_an_option_claims(option, expected):
    claim = read_option(option, KNOWN, ["Mira"])
    assert claim.model_dump(exclude_defaults=True, exclude={"text", "numbers"}) == expected


@pytest.mark.parametrize(
    ("option", "numbers"), [("Twice", (2,)), ("At 1:05", (65,)), ("2 minutes", (120,)), ("Red", ())]
)
def test_an_options_numbers_are_in_seconds(option, numbers):
    assert read_option(option, KNOWN).numbers == numbers


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("what is {Mira} holding", " is holding"),
        ("what did {Mira} pick up", " picked up"),
        ("what colour is {Mira}'s hat", "'s hat is"),
        ("what was {Mira}'s hair like", "'s hair was"),
        ("what does {Mira} look like", " is"),
        ("what is {Mira} up to", None),
        ("what colour was {Mira}'s hat on the train", None),
        ("is {Mira} happy", None),
    ],
)
def test_the_start_of_an_answer(text, opening):
    assert opening_of_answer(text, "Mira") == opening


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("The person holds two candy eggs.", "Mira holds some candy eggs."),
        ("Six people stand there.", "Some people stand there."),
        ("It took 10 minutes.", "It took some minutes."),
        ("The sign says 12.", "The sign says 12."),
    ],
)
def test_a_models_words_lose_their_counts_and_never_change_once_shown(written, shown):
    names = {"the person": "Mira"}
    assert vetted(names, written, True) == shown
    ends = [*(at for at, letter in enumerate(written) if letter == " "), len(written)]
    assert all(shown.startswith(vetted(names, written[:end], False)) for end in ends)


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

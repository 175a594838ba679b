import pytest

from pearl_agent.english.mentions import names_in, resolve_pronouns, unknown_names, unmarked

KNOWN = ["Mira", "Will", "Biscuit", "Mary", "Mary Jane", "小明", "Windmill", "Red", "[bold]"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Is {Mira} with <will>?", ["Mira", "Will"]),
        ("what is MIRA’s dog doing", ["Mira"]),
        ("Is she an admiral?", []),
        ("What will she do?", []),
        ("Will Mira come back?", ["Mira"]),
        ("Where is Will?", ["Will"]),
        ("where is will", ["Will"]),
        ("Will is where?", ["Will"]),
        ("is biscuit eating?", ["Biscuit"]),
        ("is she eating a biscuit?", []),
        ("is he doing the windmill?", ["Windmill"]),
        ("who has red shoes?", []),
        ("Is Mary Jane next to Mary?", ["Mary Jane", "Mary"]),
        ("Is {Mary Ann} here?", []),
        ("小明在哪里", ["小明"]),
        ("Where is [bold]?", ["[bold]"]),
    ],
)
def test_known_names_are_found(text, names):
    assert names_in(text, KNOWN) == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Where is Zed?", ["Zed"]),
        ("where is zelda", ["zelda"]),
        ("Is Mira holding Anna Lee's cup?", ["Anna Lee"]),
        ("Is {Zed} with Mira?", ["Zed"]),
        ("Is this Zed?", ["Zed"]),
        ("Is the TV on? What did I say on Monday?", []),
        ("Is Mira in Paris, near the Eiffel Tower?", []),
        ("Is she wearing a T-shirt?", []),
        ('Does the sign say "Exit Here"?', []),
        ("WHAT IS HAPPENING", []),
        ("What is happening?", []),
    ],
)
def test_unknown_names_are_noticed(text, names):
    assert unknown_names(text, KNOWN) == names


@pytest.mark.parametrize(
    ("text", "resolved"),
    [
        ("and what is she holding?", "and what is Mira holding?"),
        ("What colour is her hat?", "What colour is Mira's hat?"),
        ("Who is next to her?", "Who is next to Mira?"),
        ("Where are they?", "Where are Mira and Will?"),
        ("Is it raining?", "Is it raining?"),
    ],
)
def test_pronouns_follow_the_last_turn(text, resolved):
    assert resolve_pronouns(text, ["Mira", "Will"]) == resolved


def test_marks_are_dropped():
    assert unmarked("Is {mira} with <Will>?", KNOWN) == "Is Mira with Will?"

"""Named movements, through the assistant."""

from tests.figures import actor

TEACHING = [
    (3, [actor("red", move="flap", starts=(0.5,))]),
    (3, [actor("red", move="squat", starts=(0.5,))]),
]
TAUGHT = [
    (2.9, "Call the last 3 seconds Flap"),
    (5.9, "Remember the last 3 seconds as Squat"),
    (5.9, "This is Mira"),
]


def answers(perform, scenes, messages):
    _, turns = perform(TEACHING + scenes, TAUGHT + messages)
    assert [turn.kind for turn in turns[:3]] == ["definition"] * 3
    return [turn.answer for turn in turns[3:]]


def test_another_performer_at_another_place_size_and_speed(perform):
    scene = (4, [actor("blue", 0.25, "flap", (1.5,), size=0.6, seconds=1.5)])
    asked = ["Which move is this?", "Is anyone doing Squat?", "Is someone doing Flap?"]
    assert answers(perform, [scene], [(9.1, text) for text in asked]) == [
        "Someone is doing Flap.",
        "No. Someone is doing Flap.",
        "Yes. Someone is doing Flap.",
    ]


def test_an_unknown_move_is_none_of_these(perform):
    scene = (5, [actor("red", move="kick", starts=(2,))])
    assert answers(perform, [scene], [(10.0, "Which move is this?")]) == [
        "Nobody is doing a move that I know."
    ]


def test_which_of_two_people_is_doing_it(perform):
    scene = (5, [actor("blue", 0.25, "squat", (2,)), actor("red", 0.72, "flap", (2,))])
    asked = ["Who is doing Flap?", "Who is doing Squat?", "What is Mira doing?"]
    assert answers(perform, [scene], [(10.0, text) for text in asked]) == [
        "Mira is doing Flap.",
        "The one on the left is doing Squat.",
        "Mira is doing Flap.",
    ]


def test_repetitions_are_counted(perform):
    scene = (9, [actor("red", move="flap", starts=(1, 3.5, 6))])
    asked = ["How many times did Mira do Flap in the last 9 seconds?", "When was Squat last done?"]
    assert answers(perform, [scene], [(14.9, text) for text in asked]) == [
        "I saw Mira do Flap 3 times from 0:05 on.",
        "Mira did Squat at 0:03.",
    ]


def test_a_move_needs_movement(perform):
    assistant, (turn,) = perform([(3, [actor("red")])], [(2.9, "Call this move Nap")])
    assert turn.kind == "error"
    assert "no movement" in turn.answer
    assert assistant.concepts() == []


def test_a_watch_for_a_move(perform):
    scenes = [*TEACHING, (10, [actor("blue", move="flap", starts=(6,))])]
    _, turns = perform(scenes, [*TAUGHT, (7.0, "Let me know when someone does Flap")])
    (notice,) = turns[4:]
    assert notice.answer == "Someone is doing Flap."
    assert 12 < notice.time < 16

import pytest

from pearl_agent.tools import lookups
from tests.figures import stage_frames


@pytest.fixture
def assistant(open_assistant, stage):
    return open_assistant(stage, method="grounded")


@pytest.fixture
def say(assistant):
    """Plays to a time, and sends a message there."""

    def say_(time, text, **how):
        assistant.advance(time)
        return assistant.ask(text, **how)

    return say_


@pytest.fixture
def named(say):
    """Red is Mira (0-8 s, 19-23 s) and blue is Tom (4-11 s). Green (11-15 s) is a stranger."""
    say(1, "This is Mira.")
    say(5, "The one on the right is Tom.")
    return say


@pytest.fixture
def found(say, monkeypatch):
    """Like `say`, but gives the result that the answer was worded from."""
    results, answer = [], lookups.answer

    def recording(*arguments):
        results.append(answer(*arguments))
        return results[-1]

    def found_(time, text, **how):
        results.clear()
        say(time, text, **how)
        return results[-1]

    monkeypatch.setattr(lookups, "answer", recording)
    return found_


@pytest.fixture
def perform(open_assistant):
    """Pushes scenes of figures, sends the messages due on the way, and returns their turns."""

    def perform_(scenes, messages, **settings):
        assistant, turns = open_assistant(None, method="grounded", **settings), []
        for frame in stage_frames(scenes):
            assistant.push(frame.image, frame.time, wait=True)
            turns += assistant.notices()
            turns += [assistant.ask(text) for time, text in messages if time == frame.time]
        return assistant, turns

    return perform_

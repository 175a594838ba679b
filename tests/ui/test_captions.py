from types import SimpleNamespace

from pearl_agent import Assistant, Settings
from pearl_agent.session.captions import is_listening
from pearl_agent.types import Utterance

MARKUP = "[red]Hello[/red] \x1b[2J [@click=app.quit]there"
SPEECH = [Utterance(1, 3, MARKUP), Utterance(9, 10, "The end.")]


async def test_captions_follow_the_picture_and_stay_text(sit, monkeypatch):
    async with sit(method="grounded") as chat:
        assistant = chat.session.assistant
        assistant.memory.add_speech(assistant.stream, 0, 12, SPEECH)
        await chat.say("/seek 2")
        await chat.until(lambda: "[red]Hello[/red]" in chat.text)
        assert "\x1b" not in chat.text
        await chat.say("/seek 8.5")
        await chat.until(lambda: "Hello" not in chat.text)
        await chat.say("/captions HELLO", "What was just said?")
        assert chat.text.count("[red]Hello[/red]") == 2
        assert "The end" not in chat.text

        assert "LISTENING" not in chat.text
        monkeypatch.setattr("pearl_agent.ui.status.is_listening", lambda _: True)
        await chat.until(lambda: "LISTENING" in chat.text)


def test_lines_of_text_search_what_has_been_said(chat, video, tmp_path):
    with Assistant(video, settings=Settings(memory=tmp_path / "memory")) as assistant:
        assistant.memory.add_speech(assistant.stream, 0, 18, SPEECH)
    typed = ["/pause", "/seek 0.5", "/captions", "/seek 12", "/captions the END"]
    _, out, _ = chat(typed, "--method", "grounded")
    assert "no captions so far" in out
    assert "0:09  The end." in out
    assert "does not listen" in chat(["/captions"])[1]


def test_only_a_live_source_is_shown_as_listened_to():
    def session(live, listening):
        player = SimpleNamespace(source=SimpleNamespace(live=live))
        return SimpleNamespace(player=player, assistant=SimpleNamespace(listening=listening))

    cases = [(True, True), (True, False), (False, True)]
    assert [is_listening(session(*case)) for case in cases] == [True, False, False]

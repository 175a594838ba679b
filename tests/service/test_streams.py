import json
import logging
import shutil
import socket
import threading
import time

import pytest

from pearl_agent import Assistant, Settings, toolkit
from pearl_agent.cli import main
from pearl_agent.errors import InputError, ModelError
from pearl_agent.service import playing, running
from pearl_agent.service.listing import Entry, entries_of
from pearl_agent.video.writing import write_mp4
from tests.figures import actor, stage_frames
from tests.service.cameras import PASSWORD
from tests.service.serving import PATIENCE, events_in
from tests.video.servers import wait_until


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(playing, "RETRY_SECONDS", 0.1)
    monkeypatch.setattr(running, "RETRY_SECONDS", 0.1)


def test_an_equals_sign_may_be_part_of_a_source(brief, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(brief.red, "take=2.mp4")
    url = "rtsp://viewer:a=b@127.0.0.1/live?channel=1"
    for argument, name, source in [
        ("take=2.mp4", "take=2", "take=2.mp4"),
        ("hall=take=2.mp4", "hall", "take=2.mp4"),
        (url, "rtsp://127.0.0.1/live?channel=1", url),
        (f"back  yard={url}", "back yard", url),
        ("desk=0", "desk", "0"),
    ]:
        (entry,) = entries_of([argument], Settings())
        assert (entry.name, entry.source) == (name, source)


def test_bad_lists_are_refused_without_their_passwords(brief):
    url = f"rtsp://viewer:{PASSWORD}@127.0.0.1/cam"
    for arguments, word in [
        ([], "nothing to serve"),
        (["yard="], "no source"),
        (["yard=missing.mp4"], "does not exist"),
        ([f"a={url}", f"b={url}"], "same source"),
        ([f"a={url}", f"A={brief.red}"], "Two streams"),
        ([f"yard=viewer:{PASSWORD}@127.0.0.1/cam"], "neither a file nor a URL"),
    ]:
        with pytest.raises(InputError, match=word) as refused:
            entries_of(arguments, Settings())
        assert PASSWORD not in str(refused.value)


def test_streams_come_from_the_settings_file_into_a_memory_that_stays(serve, brief, tmp_path):
    listed = f"[streams]\nhall = '{brief.red}'\n"
    (tmp_path / "pearl.toml").write_text(listed)
    first = serve(memory=None)
    first.ask("This is Mira.")
    first.close()
    (tmp_path / "pearl.toml").write_text(f"{listed}yard = '{brief.blue}'\n")
    second = serve(memory=None)
    assert [*second.states()] == ["hall", "yard"]
    assert second.get("/api/concepts")[0]["name"] == "Mira"


def test_streams_enter_the_memory_as_they_are_listed(serve, brief, monkeypatch):
    opened, open_ = threading.Event(), Entry.open

    def the_first_opens_last(entry):
        if entry.name == "hall":
            opened.wait(PATIENCE)
            time.sleep(0.3)
        source = open_(entry)
        opened.set()
        return source

    monkeypatch.setattr(playing, "_TURN_SECONDS", PATIENCE)
    monkeypatch.setattr(Entry, "open", the_first_opens_last)
    served = serve(f"hall={brief.red}", f"yard={brief.blue}")
    served.ask("Who is here?")
    memory = served.service.memory
    wait_until(lambda: len(memory.streams()) == 2)
    assert [each.name for each in memory.streams()] == ["hall", "yard"]


def test_a_port_in_use_is_refused_before_a_memory_is_made(serve, brief, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        serve(brief.red, memory=tmp_path / "m", port=taken.getsockname()[1])
    assert not (tmp_path / "m").exists()


def test_the_port_answers_while_the_models_load(serve, brief, fake_models, monkeypatch):
    loaded = threading.Event()
    monkeypatch.setattr(
        toolkit, "load_embedder", lambda *_, **__: loaded.wait(PATIENCE) and fake_models.embedder
    )
    served = serve(brief.red, wait=False)
    assert served.get("/health")["status"] == "starting"
    assert served.states() == {"red": "starting"}
    early = served.service.ask("This is Mira.")
    loaded.set()
    assert early.outcome.result(PATIENCE)["kind"] == "definition"


def test_a_file_plays_at_its_own_pace_and_resumes(serve, stage):
    began = time.monotonic()
    served = serve(stage)
    served.wait_until(lambda: served.get("/api/streams")[0]["time"] > 1)
    reached = served.get("/api/streams")[0]["time"]
    assert reached <= time.monotonic() - began
    served.close()
    (stream,) = serve(stage).get("/api/streams")
    assert stream["time"] >= reached and stream["duration"] == 26


def test_a_dead_camera_is_down_until_it_is_back_and_holds_up_no_other(serve, camera, brief, caplog):
    caplog.set_level(logging.DEBUG)
    yard = camera("blue", dead=True)
    served = serve(f"yard={yard.url}", f"hall={brief.red}")
    assert served.states()["yard"] == "down" and served.get("/health")["stalled"] == []
    assert served.ask("Who is here?")["stream"] == "hall"
    refused = served.client.post("/api/ask", json={"text": "Who is here?", "stream": "yard"})
    assert refused.status_code == 503
    shown = [refused.text, served.get("/api/streams")]
    for is_dead, state in [(False, "live"), (True, "down"), (False, "live")]:
        yard.dead = is_dead
        served.wait_until(lambda state=state: served.states()["yard"] == state)
        shown += [served.get("/api/streams"), served.get("/api/recordings")]
    assert served.ask("Who is here?")["stream"] == "yard"
    assert caplog.text.count("yard is down") == 1
    assert PASSWORD not in str(shown) + caplog.text


def test_a_cameras_past_outlasts_an_outage_and_a_new_address(serve, camera):
    old, new = camera("red"), camera("red", dead=True)
    served = serve(f"yard={old.url}")
    assert served.ask("This is Mira.")["kind"] == "definition"
    served.wait_until(lambda: served.get("/api/streams")[0]["visible"] == ["Mira"])
    served.close()
    served = serve(f"yard={new.url}")
    assert served.ask("When did you last see Mira?")["evidence"][0]["stream"] == "yard"
    new.dead = False
    served.wait_until(lambda: served.states() == {"yard": "live"})
    assert [stream.name for stream in served.service.memory.streams()] == ["yard"]
    served.close()
    assert serve(f"gate={old.url}", f"yard={new.url}").states() == {"gate": "live", "yard": "live"}


def test_a_bug_in_one_stream_ends_no_other(serve, brief, monkeypatch):
    advance, broken = Assistant.advance, {"yard"}
    monkeypatch.setattr(playing, "_MENDED_SECONDS", 0.5)

    def failing(self, *arguments, **how):
        if self.stream.name in broken:
            raise ZeroDivisionError
        advance(self, *arguments, **how)

    monkeypatch.setattr(Assistant, "advance", failing)
    served = serve(f"hall={brief.red}", f"yard={brief.blue}")
    served.wait_until(lambda: served.states() == {"hall": "ended", "yard": "down"})
    reply = served.client.get("/health")
    assert (reply.status_code, reply.json()["stalled"]) == (503, ["streams"])
    broken.clear()
    served.wait_until_ended()
    served.wait_until(lambda: served.client.get("/health").status_code == 200)


def stalled(served):
    return served.client.get("/health").json()["stalled"]


def test_health_tells_of_a_stream_that_hangs(serve, stage, monkeypatch):
    served, freed = serve(stage), threading.Event()
    monkeypatch.setattr(playing, "STALL_SECONDS", 1.5)
    monkeypatch.setattr(Assistant, "advance", lambda *_, **__: freed.wait(PATIENCE))
    served.wait_until(lambda: stalled(served) == ["streams"])
    freed.set()


def test_health_tells_of_a_model_that_is_down(serve, brief, fake_models, monkeypatch):
    down = {"vlm", "embedder"}

    def unless_down(role, result):
        if role in down:
            raise ModelError("The server is out of reach.")
        return result

    embed = fake_models.embedder.embed_clip
    monkeypatch.setattr(toolkit, "load_vlm", lambda *_, **__: unless_down("vlm", fake_models.vlm))
    fake_models.embedder.embed_clip = lambda frames: unless_down("embedder", embed(frames))
    served = serve(brief.red)
    for role, stages in [("vlm", ["models"]), ("embedder", ["worker"])]:
        served.wait_until(lambda stages=stages: stalled(served) == stages)
        down.remove(role)
    served.wait_until(lambda: served.client.get("/health").json()["status"] == "ok")


@pytest.mark.parametrize("error", [InputError("There is no such model."), ZeroDivisionError()])
def test_what_cannot_mend_itself_ends_the_service(serve, brief, fake_models, monkeypatch, error):
    def fail(*_, **__):
        raise error

    if isinstance(error, InputError):
        monkeypatch.setattr(toolkit, "load_vlm", fail)
    else:
        fake_models.embedder.embed_clip = fail
    served = serve(brief.red, wait=False)
    served.wait_until(lambda: served.failure)
    assert served.failure is error


def test_commands_read_while_the_service_writes(serve, camera, tmp_path, capsys):
    served = serve(f"yard={camera('red').url}")
    served.ask("This is Mira.")
    served.wait_until(lambda: any(clip.indexed for clip in served.service.memory.clips()))
    memory = ["--memory", str(tmp_path / "memory"), "--json"]
    assert main(["memory", "concepts", *memory]) == 0
    assert json.loads(capsys.readouterr().out) == served.get("/api/concepts")
    assert main(["ask", "When did you last see Mira?", *memory]) == 0
    assert json.loads(capsys.readouterr().out)["evidence"][0]["stream"] == "yard"
    assert main(["memory", "verify", *memory]) == 0


def test_a_file_that_is_served_again_raises_no_notice_twice(serve, tmp_path):
    scenes = [(1, [actor("red")]), (3, []), (1.5, [actor("red")])]
    write_mp4(video := tmp_path / "return.mp4", stage_frames(scenes), 10)
    settings = {"cooldown": 1}
    with Assistant(video, settings=Settings(memory=tmp_path / "memory", **settings)) as assistant:
        assistant.advance(0.5)
        assistant.ask("This is Mira.")
        assistant.ask("Tell me when Mira comes in.")
        assistant.advance(3.5)
    served = serve(video, **settings)
    served.wait_until(lambda: served.get("/api/notices"))
    (notice,) = served.get("/api/notices")
    served.close()
    served = serve(video, **settings)
    served.wait_until_ended()
    assert served.get("/api/notices") == [notice]


def test_a_notice_is_sent_as_an_event(serve, camera):
    yard = camera("red")
    served = serve(f"yard={yard.url}", cooldown=1)
    served.ask("This is Mira.")
    served.ask("Tell me when Mira leaves.")
    with served.client.stream("GET", "/api/events") as reply:
        yard.show()
        notice = next(data for event, data in events_in(reply) if event == "notice")
    assert served.get("/api/notices") == [notice]

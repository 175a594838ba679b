"""The routes that only the page needs."""

import io
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pytest

from pearl_agent import service
from pearl_agent.service import replays, screens
from pearl_agent.types import Frame
from pearl_agent.video.pictures import decode_jpeg
from pearl_agent.video.writing import write_mp4
from tests.fakes import colour_of
from tests.figures import actor, stage_frames
from tests.sounds import film, tones, track

PAGE = Path(service.__file__).with_name("page")


def frame(served, **query):
    reply = served.client.get("/api/frame", params=query)
    assert reply.status_code == 200, reply.text
    return decode_jpeg(reply.content), json.loads(reply.headers["Pearl-Frame"])


def clip(served, start, end, **query):
    reply = served.client.get("/api/clip", params={"start": start, "end": end, **query})
    assert reply.status_code == 200, reply.text
    return av.open(io.BytesIO(reply.content))


def colours_in(video):
    return [colour_of(each.to_ndarray(format="rgb24")) for each in video.decode(video=0)]


def counting(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_no_module_makes_markup_of_a_string():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser")
    assert not [file.name for file in PAGE.glob("*.js") if sinks.search(file.read_text("utf-8"))]


def test_the_files_need_no_token_and_hold_none(served):
    with served.new_client() as client:
        for path in ["/", *(f"/page/{file.name}" for file in PAGE.iterdir())]:
            reply = client.get(path)
            assert reply.status_code == 200 and served.token not in reply.text
        assert client.get("/page/main.js").headers["content-type"].startswith("text/javascript")
    assert served.client.get("/page/guard.py").status_code == 404


def test_a_stored_frame_has_its_time_and_its_boxes(served):
    _, about = frame(served, time=5.5, boxes=True)
    assert about["time"] == about["seen"] == 5
    assert [(each["name"], each["box"][0] < 0.5) for each in about["boxes"]] == [
        ("Mira", True),
        ("Tom", False),
    ]
    (stranger,) = frame(served, time=13, boxes=True)[1]["boxes"]
    assert (stranger["name"], stranger["stranger"]) == (None, 3)


def test_a_name_given_on_a_files_last_frame_shows_there_after_a_restart(serve, tmp_path):
    write_mp4(path := tmp_path / "short.mp4", stage_frames([(1.5, [actor("red")])], 25), 25)
    served = serve(path)
    served.wait_until_ended()
    served.ask("This is Mira.")
    served.close()
    served = serve(path)
    served.wait_until_ended()
    assert [each["name"] for each in frame(served, boxes=True)[1]["boxes"]] == ["Mira"]


def test_the_timeline_has_the_reports_visits(served):
    timeline = served.get("/api/timeline")
    visits = {
        each["name"]: [(visit["start"], visit["end"]) for visit in each["visits"]]
        for each in timeline["names"]
    }
    assert visits == {"Mira": [(0, 8), (19, 23)], "Tom": [(4, 11)]}
    assert visits["Mira"] == [
        (v["start"], v["end"]) for v in served.get("/api/report", name="Mira")
    ]
    assert timeline["streams"][0]["watched"] == [{"start": 0, "end": pytest.approx(26, abs=0.2)}]
    served.client.post("/api/names/rename", json={"old": "Tom", "new": "Thomas"})
    assert [each["name"] for each in served.get("/api/timeline")["names"]] == ["Mira", "Thomas"]


def test_bad_requests_say_why(served):
    for path, status, words in [
        ("frame?stream=attic", 404, "stage"),
        ("frame?stream=attic&time=1", 400, "stage"),
        ("frame?time=500", 404, "No picture"),
        ("frame?time=nan", 400, "time"),
        ("clip?start=5&end=5", 400, "after its start"),
        ("clip?start=0&end=31", 400, "30 s"),
        ("clip?start=100&end=110", 404, "No footage"),
        ("timeline?seconds=0", 400, "seconds"),
    ]:
        reply = served.client.get(f"/api/{path}")
        assert (reply.status_code, words in reply.json()["error"]) == (status, True), path


def test_twenty_clients_share_one_encoding(served, monkeypatch):
    frames = counting(monkeypatch, screens, "encode_jpeg")
    clips = counting(monkeypatch, replays, "write_mp4")
    with ThreadPoolExecutor(20) as pool:
        for path in "/api/frame", "/api/clip?start=0&end=2":
            replies = list(pool.map(served.client.get, [path] * 20))
            assert len({(reply.status_code, reply.content) for reply in replies}) == 1
    assert len(frames) == len(clips) == 1


def test_nothing_waits_for_a_model(serve, camera, fake_models, monkeypatch):
    served = serve(f"yard={camera.url}")
    served.ask("This is Mira.")
    entered, freed, subjects = threading.Event(), threading.Event(), fake_models.perceiver.subjects
    monkeypatch.setattr(
        fake_models.perceiver, "subjects", lambda *a: (entered.set(), freed.wait(), subjects(*a))[2]
    )
    camera.show("blue")
    try:
        served.wait_until(entered.is_set)
        now = frame(served, boxes=True)[1]["time"]
        frame(served, time=now, boxes=True)
        assert colours_in(clip(served, max(0, now - 2), now))
        assert served.get("/api/timeline")["names"][0]["name"] == "Mira"
    finally:
        freed.set()


def test_a_name_goes_to_the_frame_that_was_shown(serve, camera):
    served = serve(f"yard={camera.url}")
    stored = served.service.assistant().moment

    # One that falls between two of the samples that the memory keeps, and is unlike them.
    def between_samples():
        camera.show("red")
        served.wait_until(lambda: colour_of(stored().open_clip.stills[-1].frame().image) == "red")
        camera.show("blue")
        served.wait_until(lambda: colour_of(frame(served)[0]) == "blue")
        time = frame(served)[1]["time"]
        frame(served, time=time)
        return time if colour_of(stored(time - 1e-4).now.image) == "red" else between_samples()

    served.wait_until(lambda: stored().open_clip)
    time = between_samples()
    camera.show("green")
    served.wait_until(lambda: colour_of(frame(served)[0]) == "green")
    name = "Today Tom: the boss"  # In quotes, none of it is taken for a period or a subject.
    served.ask(f'/define "{name}"', at=time, box=[0.3, 0.1, 0.7, 0.95])
    picture = served.client.get("/api/names/picture", params={"name": name}).content
    assert colour_of(decode_jpeg(picture)) == "blue"


def test_a_clip_is_from_the_file_or_else_from_memory(serve, open_assistant, video, stage, tmp_path):
    copy = tmp_path / "colours.mp4"
    copy.write_bytes(video.read_bytes())
    with open_assistant(copy, method="grounded") as assistant:
        assistant.advance()
        assistant.flush()
    served = serve(stage)
    assert colours_in(clip(served, 2, 4, stream="colours")) == ["red"] * 10 + ["green"] * 10
    copy.unlink()
    assert colours_in(clip(served, 5, 8, stream="colours")) == ["green", "blue", "blue"]
    assert colour_of(frame(served, stream="colours", time=10)[0]) == "yellow"


def test_a_clip_has_the_files_sound(serve, tmp_path):
    sound = track(tones(1, [(0.6, 1, "bravo")]))
    served = serve(film(tmp_path / "film.mp4", 1, sound), speech_model="off")
    served.wait_until_ended()
    loudest = [np.abs(each.to_ndarray()).max() for each in clip(served, 0.3, 1).decode(audio=0)]
    assert max(loudest[:10]) < 0.05 < loudest[20]


def test_a_clip_with_odd_sides_is_one_that_a_phone_decodes(serve, tmp_path):
    write_mp4(path := tmp_path / "odd.mp4", [Frame(0, np.zeros((61, 95, 3), np.uint8))] * 5, 10)
    served = serve(path)
    served.wait_until_ended()
    (picture,) = clip(served, 0, 3).streams.video
    assert (picture.codec.name, picture.pix_fmt, picture.width) == ("h264", "yuv420p", 94)

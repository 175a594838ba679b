"""Red is Mira, blue is Tom, and green is Stranger 3."""

import pytest

from pearl_agent.video.pictures import decode_jpeg, encode_jpeg
from tests.fakes import colour_of
from tests.figures import actor, stage_frames


@pytest.fixture
def post(served):
    def post_(path, status=200, **body):
        reply = served.client.post(f"/api/{path}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()["message" if status == 200 else "error"]

    return post_


def colour(served, path, **query):
    return colour_of(decode_jpeg(served.client.get(f"/api/{path}/picture", params=query).content))


def names(served):
    return {each["name"]: each for each in served.get("/api/names")}


def test_names_are_renamed_merged_undone_and_forgotten(served, post):
    before = names(served)
    assert before["Mira"]["last_seen"] == {"stream": "stage", "start": 19, "end": 23}
    post("names/rename", old="mira", new="Myra")
    assert (names(served)["Myra"]["was"], colour(served, "names", name="Myra")) == (["Mira"], "red")
    assert served.ask("Who is here?", at=2)["visible"] == ["Myra"]
    assert "now called Myra" in post("names/rename", 404, old="Mira", new="Ann")
    post("names/rename", 400, old="Tom", new=" ")
    post("names/rename", 409, old="Tom", new="myra")
    post("names/rename", old="Tom", new="myra", merge=True)
    assert list(names(served)) == ["Myra"]
    assert "merge of Tom into Myra" in post("names/undo")
    post("names/undo")
    assert names(served) == before

    assert "1 visit" in served.get("/api/names/forgetting", name="Tom")["message"]
    post("names/forget", 400, name="Tom")
    assert names(served) == before
    assert "1 visit" in post("names/forget", name="Tom", confirm=True)
    assert "forgotten" in post("names/undo", 400)
    assert served.client.get("/api/names/picture", params={"name": "Tom"}).status_code == 404


def test_a_stranger_is_named_by_number_or_by_a_photo(served, post):
    (green,) = served.get("/api/strangers")
    assert (green["visits"], colour(served, "strangers", number=green["number"])) == (1, "green")
    post("strangers/name", 404, number=99, name="Zed")
    post("strangers/name", number=green["number"], name="Zed")
    assert names(served)["Zed"]["last_seen"] == green["last_seen"]
    assert served.get("/api/strangers") == []
    post("names/undo")
    assert served.get("/api/strangers") == [green]

    def upload(content):
        return served.client.post("/api/names/photo", params={"name": "Z: 1"}, content=content)

    assert upload(b"no picture").status_code == 400
    assert upload(encode_jpeg(next(stage_frames([(1, [actor("green")])])).image)).is_success
    assert served.ask("Who is here?", at=13)["visible"] == ["Z: 1"]

"""Watches and notices over HTTP."""


def test_watches_are_set_listed_and_cancelled(served):
    name = served.get("/api/streams")[0]["name"]
    bodies = [
        {"text": "Tell me if Mira is alone"},
        {"text": "Tom has been gone for an hour", "stream": name},
        {"text": 'someone says "it\'s late"'},
        {"text": "Mira picks up a cup"},
        {"text": "/unwatch all"},
    ]
    turns = [served.client.post("/api/watches", json=body).json() for body in bodies]
    assert [turn["kind"] for turn in turns] == ["watch"] * 3 + ["error"] * 2
    assert served.get("/api/watches") == [
        {"id": 1, "text": "Mira appears alone", "stream": None},
        {"id": 2, "text": f"Tom has been gone from {name} for 1 hour", "stream": name},
        {"id": 3, "text": "someone says “it's late”", "stream": None},
    ]
    assert [served.client.delete("/api/watches/2").status_code for _ in "12"] == [200, 404]
    assert [each["id"] for each in served.get("/api/watches")] == [1, 3]
    assert served.client.post("/api/watches", json={"text": " "}).status_code == 400


def test_notices_are_read_from_an_id_on(serve, stage, open_assistant):
    with open_assistant(stage, method="grounded") as assistant:
        assistant.advance(1)
        assistant.ask("This is Mira.")
        for event in "Mira leaves", "Mira comes in":
            assistant.ask(f"Tell me when {event}")
        assistant.advance()
    served = serve(stage)

    def ids(**query):
        return [notice["id"] for notice in served.get("/api/notices", **query)]

    assert (ids(), ids(after=1, limit=1), ids(last=2)) == ([1, 2, 3], [2], [2, 3])
    assert ids(after=10**30) == []
    assert served.get("/api/notices")[1]["answer"] == "Mira is here."
    assert served.client.get("/api/notices/2/picture").content[:2] == b"\xff\xd8"
    assert served.client.get("/api/notices/9/picture").status_code == 404

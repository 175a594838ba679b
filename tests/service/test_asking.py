import json
from contextlib import ExitStack

from pearl_agent.service import limits
from tests.figures import actor
from tests.service.serving import events_in

SLOW = {
    "json": {"text": "What is Mira wearing?", "at": 3},
    "headers": {"Accept": "text/event-stream"},
}


def test_a_question_gets_a_turn_with_its_evidence(served):
    turn = served.ask("When did you last see Tom?")
    assert (turn["kind"], turn["stream"], turn["concepts"]) == ("answer", "stage", ["Tom"])
    assert 4 <= turn["evidence"][0]["start"] < 11
    assert [each["name"] for each in served.get("/api/concepts")] == ["Mira", "Tom"]
    assert served.get("/api/conversation")[-1]["answer"] == turn["answer"]


def test_an_answer_can_be_streamed(served):
    with served.client.stream("POST", "/api/ask", **SLOW) as reply:
        *tokens, (last, turn) = events_in(reply)
    assert last == "turn" and {event for event, _ in tokens} == {"token"}
    assert "".join(data["text"] for _, data in tokens) in turn["answer"]


def test_conversations_are_kept_apart(served):
    served.ask("When did you last see Tom?", conversation="a")
    served.ask("When did you last see Mira?", conversation="b")
    assert served.ask("How long was he here?", conversation="a")["concepts"] == ["Tom"]
    assert len(served.get("/api/conversation", conversation="a")) == 2
    assert len(served.get("/api/conversation", conversation="b")) == 1


def test_a_box_and_a_time_say_who_is_named(served):
    turn = served.ask("This is Gus.", at=13, box=list(actor("green").box))
    assert turn["kind"] == "definition"
    assert 11 <= served.ask("When did you first see Gus?")["evidence"][0]["start"] < 15


def test_with_several_streams_a_naming_must_say_which(serve, brief):
    served = serve(f"hall={brief.red}", f"yard={brief.blue}")
    for text in ["This is Mira.", "/define Mira", "/Register_Concept Mira"]:
        turn = served.ask(text)
        assert turn["kind"] == "question" and "hall or yard" in turn["answer"]
    pointing = {"text": "This is Mira.", "box": [0, 0, 1, 1]}
    assert served.client.post("/api/ask", json=pointing).status_code == 400
    assert served.get("/api/concepts") == []

    assert served.ask("This is Mira.", stream="Yard")["kind"] == "definition"
    served.wait_until_ended()
    assert served.ask("When did you last see Mira?")["evidence"][0]["stream"] == "yard"


def test_bad_requests_get_one_line(served):
    for body, status, word in [
        ({}, 400, "text"),
        ([], 400, "JSON object"),
        ({"text": " "}, 400, "empty"),
        ({"text": "a" * 5000}, 400, "characters"),
        ({"text": "Hi", "steam": "a"}, 400, "steam"),
        ({"text": "Hi", "box": [0.6, 0, 0.5, 1]}, 400, "box"),
        ({"text": "Hi", "at": 500}, 400, "reached"),
        ({"text": "Hi", "stream": "attic"}, 404, "'stage'"),
    ]:
        reply = served.client.post("/api/ask", json=body)
        assert (reply.status_code, [*reply.json()]) == (status, ["error"])
        assert word in reply.json()["error"]
    headers = {"Content-Type": "application/json"}
    for content in [b"{", b"\xff", b'{"text": "Hi", "at": NaN}']:
        assert served.client.post("/api/ask", content=content, headers=headers).status_code == 400
    broken = served.client.post("/api/ask", content=rb'{"text": "Hi \ud800"}', headers=headers)
    assert broken.status_code == 200
    assert [*served.client.get("/api/nothing").json()] == ["error"]


def test_a_message_reaches_no_file_and_erases_nothing(served, tmp_path):
    photo = tmp_path / "photo.jpg"
    photo.write_bytes(served.service.assistant().moment(13).current[-1].jpeg)
    for text in [f"/define Gus {photo}", f"/save {tmp_path}/out.md", "/forget Tom", "/quit"]:
        assert served.ask(text)["kind"] == "error"
    for text in ["Forget Tom.", "yes"]:
        served.ask(text)
    assert not (tmp_path / "out.md").exists()
    assert [each["name"] for each in served.get("/api/concepts")] == ["Mira", "Tom"]
    assert "Mira" in served.ask("/concepts")["answer"]


def test_the_queue_is_bounded_and_no_reader_waits_behind_it(served, hold, monkeypatch):
    monkeypatch.setattr(limits, "QUESTIONS", 3)
    hold.begin()
    with ExitStack() as clients:
        for _ in range(3):
            clients.enter_context(served.client.stream("POST", "/api/ask", **SLOW))
        served.wait_until(lambda: len(hold.writing) == limits.ANSWERS_AT_ONCE)
        refused = served.client.post("/api/ask", json={"text": "Who is here?"})
        assert refused.status_code == 429 and "Retry-After" in refused.headers
        for path in ["/health", "/api/streams", "/api/concepts", "/api/conversation"]:
            served.get(path)
    served.wait_until(lambda: not served.service.questions and not hold.writing)
    assert served.ask("Who is here?")["kind"] == "answer"


def test_a_client_that_hangs_up_takes_its_question_with_it(served, hold):
    hold.begin()
    body = json.dumps(SLOW["json"])
    with served.connect() as client:
        client.sendall(served.head("POST", "/api/ask", len(body)) + body.encode())
        served.wait_until(lambda: hold.writing)
    served.wait_until(lambda: not served.service.questions and not hold.writing)
    assert SLOW["json"]["text"] not in [each["input"] for each in served.get("/api/conversation")]


def test_events_tell_of_state_tokens_and_changes(served):
    with served.client.stream("GET", "/api/events") as reply:
        events = events_in(reply)
        assert next(events) == ("state", served.get("/api/streams"))
        served.ask("What is Mira wearing?", at=3, conversation="a")
        token = next(data for event, data in events if event == "token")
        assert (token["stream"], token["conversation"]) == ("stage", "a")
        served.ask("Rename Tom to Tim.")
        assert next(data for event, data in events if event == "changed") == {"what": "names"}
    served.wait_until(lambda: not served.service.events)


def test_stopping_ends_event_streams_and_answers(served, hold):
    hold.begin()
    with (
        served.client.stream("GET", "/api/events") as following,
        served.client.stream("POST", "/api/ask", **SLOW) as asking,
    ):
        served.wait_until(lambda: hold.writing)
        served.server.stop()
        *_, (event, turn) = events_in(asking)
        assert (event, turn["kind"], turn["answer"]) == (
            "turn",
            "error",
            "The service is stopping.",
        )
        assert "state" in dict(events_in(following))
    served.close()
    assert not served.failure and not hold.writing

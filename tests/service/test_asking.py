from tests.service.serving import events_in


def test_a_question_gets_a_turn_with_its_evidence(served):
    turn = served.ask("When did you last see Tom?")
    assert (turn["kind"], turn["stream"], turn["concepts"]) == ("answer", "stage", ["Tom"])
    assert 4 <= turn["evidence"][0]["start"] < 11
    assert [each["name"] for each in served.get("/api/concepts")] == ["Mira", "Tom"]
    assert served.get("/api/conversation")[-1]["answer"] == turn["answer"]


def test_an_answer_can_be_streamed(served):
    asked = {"json": {"text": "What is Mira wearing?", "at": 3}}
    accept = {"Accept": "text/event-stream"}
    with served.client.stream("POST", "/api/ask", headers=accept, **asked) as reply:
        *tokens, (last, turn) = events_in(reply)
    assert last == "turn" and {event for event, _ in tokens} == {"token"}
    assert "".join(data["text"] for _, data in tokens) in turn["answer"]

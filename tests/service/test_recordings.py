def test_a_recording_that_is_not_served_can_be_dropped(serve, open_assistant, video, stage):
    with open_assistant(video, method="grounded") as assistant:
        assistant.advance(4)
    served = serve(stage)
    served.wait_until_started()

    def drop(stream, **more):
        return served.client.post("/api/recordings/drop", json={"stream": stream, **more})

    listed = served.get("/api/recordings")
    assert [(it["name"], it["served"]) for it in listed] == [("colours", False), ("stage", True)]
    assert "2 clips" in served.get("/api/recordings/dropping", stream="colours")["message"]
    assert drop("colours").is_client_error
    assert drop("stage", confirm=True).status_code == 409
    assert drop("colours", confirm=True).status_code == 200
    assert [it["name"] for it in served.get("/api/recordings")] == ["stage"]

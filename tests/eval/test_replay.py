import json
import shutil

import pytest
from filelock import FileLock

from pearl_agent import Assistant
from pearl_agent.cli import main
from pearl_agent.errors import ModelError
from pearl_agent.eval.log import RunFolder
from pearl_agent.methods import paper
from pearl_agent.models.interface import ModelInfo
from tests.eval.datasets import ITEMS, annotate, definition, question, write_json
from tests.eval.watcher import pick_colour

PAPER = ("--method", "paper")


@pytest.fixture
def one(bench):
    return bench / "annotations/a.json"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def answers(out, video="a"):
    return RunFolder(out).log(video).answers


def refusal(capsys, *arguments):
    assert main([*map(str, arguments)]) == 2
    return capsys.readouterr().err.splitlines()[-1]


def test_a_run_is_scored_logged_and_written_in_the_authors_format(pearl, vlm, bench, out):
    scores = pearl("eval", bench, "--out", out, *PAPER)
    assert (scores["real_time"], scores["past_time"], scores["overall"]) == (100, 0, 50)
    assert (scores["evidence_recall"]["percent"], scores["failures"]) == (100, [])
    assert scores["models"]["vlm"]["name"] == "scripted"
    record = answers(out)["paper", 3]
    assert [call.name for call in record.calls][-1] == "Search_Stream"
    assert len(record.passes) == 4 and "compose" in record.timings
    assert pearl("score", out) == scores == json.loads((out / "scores.json").read_text())
    theirs = pearl("score", out / "authors/paper", "--annotations", bench)
    assert theirs["categories"] == scores["categories"]
    (result,) = json.loads((out / "authors/paper/a_result.json").read_text())
    assert result["timestamps"][1] == ITEMS[1] | {
        "answer": "<ans>C</ans>",
        "rotation_enabled": True,
        "rotation_all_correct": True,
        "rotation_correct_flags": [True] * 4,
    }


def test_no_label_reaches_the_agent(pearl, vlm, fake_models, bench, one, tmp_path, monkeypatch):
    told, ask = [], Assistant.ask

    def spy(self, text, **how):
        told.append((self.time, text, {key: how[key] for key in how.keys() - {"method"}}))
        return ask(self, text, **how)

    def run(name, *flags):
        for seen in (told, vlm.prompts, fake_models.embedder.queries):
            seen.clear()
        pearl("eval", one, "--out", tmp_path / name, *PAPER, *flags)
        return list(told), list(vlm.prompts), list(fake_models.embedder.queries)

    monkeypatch.setattr(Assistant, "ask", spy)
    averaged, rotated = run("1", "--average-orders"), run("2")
    other = {"gt": "D", "qa_type": "past-time qa", "category": "Time-based", "evidence_time": 2}
    annotate(bench, [*(item | other for item in ITEMS[:3]), definition(0, 1.5)], "a")
    assert run("3", "--average-orders") == averaged

    # Rotations do depend on the label, so each pass must see one order and nothing else of them.
    def without_options(prompts):
        return [[line for line in each.splitlines() if line[1:2] not in ".)"] for each in prompts]

    asked, prompts, queries = run("4")
    assert prompts != rotated[1]
    assert (without_options(prompts), queries) == (without_options(rotated[1]), rotated[2])
    assert all(how["orders"] == sorted(how["orders"]) for _, _, how in asked[1:])
    assert {key for _, _, how in asked for key in how} == {"span", "orders", "history"}


def test_a_name_is_known_from_its_time_on_and_no_sooner(pearl, vlm, bench, one, out):
    annotate(bench, [question(0, 2), question(1, 4), definition(2, 4)], "a")
    pearl("eval", one, "--out", out, *PAPER)
    assert [answers(out)["paper", id].concepts for id in (0, 1)] == [[], ["Mira"]]


def test_each_row_adds_its_part_in_one_replay(pearl, vlm, one, out):
    scores = pearl("eval", one, "--out", out, "--rows", "ablation,offline8,k0n0,k1n0")
    records = {row: answers(out)[row, 3] for row in scores["rows"]}
    assert {row: len(record.calls) for row, record in records.items()} == {
        "text": 0,
        "current": 0,
        "concepts": 1,
        "stream": 2,
        "paper": 3,
        "offline8": 0,
        "k0n0": 1,
        "k1n0": 3,
    }
    assert len(records["k1n0"].evidence) < len(records["paper"].evidence)
    assert [scores["rows"][row]["real_time"] for row in ("text", "current")] == [0, 100]
    assert scores["comparisons"]["text"]["gained"] == 2
    assert scores["latency"]["shared"] and len(RunFolder(out).log("a").starts) == 1


def test_an_interrupted_run_resumes_to_the_same_answers(pearl, vlm, one, tmp_path, out):
    pearl("eval", one, "--out", tmp_path / "whole", *PAPER)
    whole = list(vlm.prompts)
    vlm.prompts.clear()

    def interrupt(prompt, letters):
        if "blue #" in prompt:
            raise KeyboardInterrupt
        return pick_colour(prompt, letters)

    vlm.scores = interrupt
    assert main(["eval", str(one), "--out", str(out), *PAPER]) == 130
    with (out / "log/a.jsonl").open("a") as log:
        log.write('{"type": "answered", "row": "pa')
    assert pearl("score", out)["failures"][0]["ids"] == [2, 3]

    vlm.scores = pick_colour
    vlm.prompts.clear()
    assert pearl("eval", one, "--out", out, *PAPER)["failures"] == []
    assert vlm.prompts == whole[:1] + whole[6:], "all but the first question's rewrite and passes"
    vlm.prompts.clear()
    pearl("eval", one, "--out", out, *PAPER)
    assert vlm.prompts == []


def test_a_row_added_later_sees_what_it_would_have_seen_at_once(pearl, vlm, one, tmp_path, out):
    pearl("eval", one, "--out", tmp_path / "whole", *PAPER)
    whole = list(vlm.prompts)
    pearl("eval", one, "--out", out, "--rows", "text")
    vlm.prompts.clear()
    assert list(pearl("eval", one, "--out", out, *PAPER)["rows"]) == ["text", "paper"]
    assert vlm.prompts == whole[1:], "all but the definition, which is remembered"


def test_the_other_scoring_needs_only_the_missing_passes(pearl, vlm, one, out, capsys):
    vlm.scores = lambda *asked: [s + 5 * (i == 0) for i, s in enumerate(pick_colour(*asked))]
    assert pearl("eval", one, "--out", out, *PAPER)["real_time"] == 0
    assert "--both-scorings" in refusal(capsys, "score", out, "--average-orders")
    scores = pearl("eval", one, "--out", out, *PAPER, "--both-scorings", "--average-orders")
    assert (scores["real_time"], scores["average_orders"]) == (100, True)
    assert pearl("score", out, "--no-average-orders")["real_time"] == 0
    orders = [reply.order for reply in answers(out)["paper", 1].passes]
    assert len(orders) == len(set(orders)) <= 8
    assert main(["score", str(out)]) == 0
    assert "--average-orders, option scores averaged" in capsys.readouterr().out


def test_a_resume_as_something_else_is_refused(pearl, vlm, bench, one, out, capsys):
    command = "eval", one, "--out", out, *PAPER
    pearl(*command)
    assert "top_k = 4, not 2" in refusal(capsys, *command, "--top-k", 2)
    with FileLock(out / ".lock"):
        assert "Another run" in refusal(capsys, *command)
    vlm.info = ModelInfo("scripted", "newer", "cpu")
    assert "revision" in refusal(capsys, *command, "--rows", "text")
    assert list(pearl("score", out)["rows"]) == ["paper"]
    annotate(bench, [*ITEMS, question(9)], "a")
    assert "other questions" in refusal(capsys, *command)


def test_failures_count_as_wrong_are_listed_and_are_tried_again(pearl, vlm, bench, video, out):
    def fail_once_asked_about_the_past(prompt, letters):
        if "colour was" in prompt:
            raise ModelError("The server is down.")
        return pick_colour(prompt, letters)

    vlm.scores = fail_once_asked_about_the_past
    (bench / "videos/b.mp4").write_text("not a video")
    annotate(bench, ITEMS, "c")
    scores = pearl("eval", bench, "--out", out, *PAPER)
    assert scores["real_time"] == 33.33
    failures = {each["video"]: (each["ids"], each["error"]) for each in scores["failures"]}
    assert failures["a"] == ([3], "The server is down.")
    assert all(failures[n][0] == [1, 2, 3] and f"{n}.mp4" in failures[n][1] for n in "bc")

    vlm.scores = pick_colour
    for name in "bc":
        shutil.copy(video, bench / f"videos/{name}.mp4")
    scores = pearl("eval", bench, "--out", out, *PAPER)
    assert (scores["real_time"], scores["failures"]) == (100, [])


def test_questions_are_asked_again_once_a_failed_definition_succeeds(
    pearl, vlm, one, out, monkeypatch
):
    ask = Assistant.ask
    with monkeypatch.context() as patch:
        # An empty message is a turn that fails.
        patch.setattr(
            Assistant, "ask", lambda self, text, **how: ask(self, text * ("span" not in how), **how)
        )
        assert "definition 0 was not taken" in pearl("eval", one, "--out", out, *PAPER)["notes"][0]
    assert answers(out)["paper", 1].concepts == []
    assert pearl("eval", one, "--out", out, *PAPER)["notes"] == []
    assert answers(out)["paper", 1].concepts == ["Mira"]


def test_an_unclear_reply_is_wrong_but_no_failure(pearl, fake_models, one, out):
    fake_models.vlm.reply = lambda prompt: "<ans>Cannot tell</ans>"
    scores = pearl("eval", one, "--out", out, *PAPER)
    assert (scores["overall"], scores["failures"]) == (0, [])


def test_impossible_options_can_be_logged(pearl, vlm, one, out):
    vlm.scores = lambda *asked: [s if s > -2 else -float("inf") for s in pick_colour(*asked)]
    assert pearl("eval", one, "--out", out, *PAPER, "--average-orders")["real_time"] == 100


def test_supplied_clips_replace_scene_detection(pearl, vlm, bench, one, out):
    clips = [{"start_time": start, "end_time": start + 5} for start in (0, 5, 10)]
    write_json(bench / "output_clips/a/a_clips_info.json", {"clips": clips})
    pearl("eval", one, "--out", out, *PAPER, "--supplied-clips")
    assert {clip.start for clip in answers(out)["paper", 3].evidence} == {0, 5, 10}


def test_displace_changes_the_action_videos_alone(pearl, vlm, bench, tmp_path, out):
    moves = [definition(0, None, start_time=0, end_time=2), question(1, 4.5, category="Action")]
    annotate(bench, moves, "b")
    pearl("eval", bench, "--out", tmp_path / "plain", *PAPER)
    assert pearl("eval", bench, "--out", out, *PAPER, "--displace")["settings"]["displace"]
    plain, moved = (
        [answers(run, video)["paper", 1].present_frame for video in "ab"]
        for run in (tmp_path / "plain", out)
    )
    assert plain[0] == moved[0] and plain[1] != moved[1]


def test_the_grounded_row_has_its_own_memory_and_is_asked_who_is_there(
    pearl, vlm, bench, one, out, monkeypatch
):
    looked = []
    monkeypatch.setattr("pearl_agent.assistant.method_named", lambda *_: paper())
    monkeypatch.setattr("pearl_agent.eval.replay.method_named", lambda *_: paper())
    monkeypatch.setattr(
        Assistant, "visible", lambda self: looked.append(self.time) or ["Mira"], raising=False
    )
    moments = [{"time": time, "visible": ["Mira"] * (time < 3)} for time in (1, 2, 16)]
    write_json(bench / "presence/a.json", moments)
    scores = pearl("eval", one, "--out", out, "--rows", "paper,grounded")
    assert looked == [2, 16]
    assert (scores["row"], scores["presence"]["balanced_accuracy"]) == ("grounded", 50)
    assert scores["rows"]["paper"]["presence"] is None
    assert {path.name for path in (out / "memory").iterdir()} == {"paper", "grounded"}


def test_bad_input_is_refused_before_a_model_loads(bench, out, capsys, monkeypatch):
    monkeypatch.setattr("pearl_agent.toolkit.Models.load", lambda *_: pytest.fail("loaded"))
    command = "eval", bench, "--out", out
    assert "--workers" in refusal(capsys, *command, "--workers", 0)
    assert "a_clips_info.json" in refusal(capsys, *command, "--supplied-clips")
    assert "Cannot write" in refusal(capsys, "eval", bench, "--out", bench / "videos/a.mp4")
    shutil.rmtree(bench / "videos")
    assert "video_path" in refusal(capsys, *command)
    annotate(bench, [question(5, gt="E")], "b")
    (bench / "annotations/a.json").unlink()
    assert "b.json, item 5: gt" in refusal(capsys, *command)
    assert not out.exists()

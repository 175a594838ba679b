import json
import time

import pytest

from pearl_agent.cli import main
from pearl_agent.eval.speed import commands, footprint, indexing, search, stopwatch
from pearl_agent.eval.speed.figures import TARGETS
from pearl_agent.eval.speed.plain_answer import PlainModel
from pearl_agent.models.interface import Footage, Message, Picture
from tests.videos import make_video


@pytest.fixture
def program(tmp_path):
    """Stands for `pearl`, and notes what it is asked."""
    path = tmp_path / "pearl"
    path.write_text(
        "#!/bin/sh\n"
        f'echo "$1 $(basename "$PEARL_MEMORY") $PEARL_FACE_MODEL" >> {tmp_path}/calls\n'
        """echo '{"kind": "definition"}'\n"""
    )
    path.chmod(0o755)
    return path


@pytest.fixture
def bench(fake_models, capsys, monkeypatch, program):
    monkeypatch.setattr(commands, "OURS", [program])
    monkeypatch.setattr(search, "CLIPS", 300)
    monkeypatch.setattr(footprint, "_LAP_SECONDS", 1.0)
    monkeypatch.setattr(indexing, "_STILL_FPS", 2)

    def run(*arguments):
        return main(["bench", *map(str, arguments)]), *capsys.readouterr()

    return run


def test_every_row_gives_a_figure_beside_its_baseline(bench, stage, monkeypatch, tmp_path):
    class Plain:
        number_format = "none"

        def __init__(self, *_):
            pass

        def count_tokens(self, message):
            return 1000 * sum(not isinstance(part, str) for part in message.parts)

        def generate(self, message, tokens):
            time.sleep(0.001)

    monkeypatch.setattr("pearl_agent.eval.speed.plain_answer.PlainModel", Plain)
    status, out, _ = bench(stage, "--json")
    result = json.loads(out)
    assert (status, list(result["details"])) == (0, list(TARGETS))
    assert [key for key in TARGETS if not isinstance(result[key], float)] == []
    assert result["details"]["search_vs_embed"]["best_found"] == 1
    assert 0 < result["details"]["answer_speedup"]["plain_prompt_tokens"] < 8192
    assert result["still_vs_busy_disk"] < 1
    assert not (tmp_path / "data").exists()


def test_only_some_rows_run_and_they_need_no_model(bench, video, fake_models):
    del fake_models.vlm, fake_models.embedder, fake_models.perceiver
    status, out, _ = bench(video, "--only", "ingest")
    rows = [line.split()[0] for line in out.splitlines()]
    assert (status, rows) == (0, ["ingest_vs_decode", "ingest_speedup"])


def test_whole_commands_are_timed_warm_beside_another_release(bench, video, program, tmp_path):
    flags = "--json", "--only", "run,ask", "--against", program, "--face-model", "off"
    result = json.loads(bench(video, *flags)[1])
    ask = result["details"]["ask_command_seconds"]
    assert set(ask) == {"against_seconds", "share"}
    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    steps = ["run first", "run run", "index index", "run index", "ask index"]
    assert calls == [
        [command, f"{side}-{memory}", "off"]
        for command, memory in map(str.split, steps)
        for side in ("ours", "against")
    ]


def test_a_figure_that_cannot_be_taken_says_why(bench, video):
    result = json.loads(bench(video, "--json", "--only", "answer", "--vlm-url", "unused")[1])
    assert result["answer_speedup"] is None
    assert "server" in result["details"]["answer_speedup"]["not_measured"]


def test_bad_input_gets_one_line(bench, video, tmp_path):
    short = make_video(tmp_path / "short.mp4", [("red", 1)])
    for arguments, cause in [
        ([tmp_path / "missing.mp4"], "no video file"),
        ([short], "too short"),
        ([video, "--against", "nowhere/pearl"], "no program nowhere/pearl"),
        ([video, "--only", "ingest,warp"], "no row 'warp'"),
    ]:
        status, out, err = bench(*arguments)
        assert (status, out, len(err.splitlines())) == (2, "", 1)
        assert cause in err


def test_the_stopwatch_counts_a_generator_while_it_runs_and_nested_calls_once(monkeypatch):
    watch, clock = stopwatch.Stopwatch(), [0]
    monkeypatch.setattr(stopwatch.time, "perf_counter", lambda: clock[0])

    class Model:
        def think(self):
            clock[0] += 1

        def generate(self):
            for piece in "ab":
                model.think()
                yield piece

    model = watch.watch(Model())
    for _ in model.generate():
        clock[0] += 100
    assert (watch.take(), watch.take()) == (2, 0)


def test_the_plain_model_is_shown_every_frame_untiled(tmp_path):
    from tests.models.tiny import frames, noise, save_model

    plain = PlainModel(save_model("smolvlm", tmp_path), "cpu", None, False)
    few, many = (Message("user", [Picture(noise(0)), Footage(frames(n)), "Who?"]) for n in (1, 4))
    assert plain.count_tokens(many) - plain.count_tokens(few) == 3 * (16 + 3)
    plain.generate(many, 2)

"""Input past a limit gets one line. Below it, the work grows with the length and no faster."""

import contextlib
import json
import math
import os
import random
import sys
import threading
from pathlib import Path

import pytest

from pearl_agent import InputError, Settings, files
from pearl_agent.agent.plugins import extra_tools
from pearl_agent.agent.turn import MAX_TURN_LENGTH
from pearl_agent.cli import main
from pearl_agent.english.choices import read_choice
from pearl_agent.english.corrections import read_rejection, read_rename
from pearl_agent.english.definitions import read_definitions
from pearl_agent.english.orders import Known
from pearl_agent.english.reader import read_events, read_questions, read_with_options
from pearl_agent.english.remarks import read_remark
from pearl_agent.english.saving import what_to_report, what_to_save
from pearl_agent.english.setting import Setting
from pearl_agent.english.watching import read_watch
from pearl_agent.eval.dataset import read_dataset
from pearl_agent.eval.log import Log
from pearl_agent.eval.open_questions import read_conversations
from pearl_agent.memory import Stream
from pearl_agent.models.hub import has_weights, read_config
from pearl_agent.models.tool_calls import parse_tool_calls
from pearl_agent.prompts import Prompts
from pearl_agent.session.script import read_script
from pearl_agent.times import parse_age, parse_time
from pearl_agent.video.subtitles import read_subtitles
from tests.eval.datasets import question

posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and devices with paths")

READERS = {
    "script.txt": (read_script, files.SCRIPT),
    "open.txt": (read_conversations, files.SCRIPT),
    "pearl.toml": (lambda path: Settings(), files.SETTINGS),
    "answer.md": (lambda path: Prompts(path.parent)("answer"), files.PROMPT),
    "tools.py": (lambda path: extra_tools(path, ()), files.TOOLS),
    "film.srt": (lambda path: read_subtitles(path).ending(0, math.inf), files.SUBTITLES),
    "config.json": (lambda path: read_config("it", path.parent), files.MODEL_SETTINGS),
    "model.index.json": (lambda path: has_weights(path.parent), files.MODEL_SETTINGS),
    "walk.json": (read_dataset, files.BENCHMARK),
    "walk.jsonl": (Log, files.LOG),
}


def read(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return READERS[name][0](folder / name)


@pytest.mark.parametrize("name", READERS)
def test_a_file_past_its_limit_is_refused(tmp_path, name):
    reader, limit = READERS[name]
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit.megabytes * 10**6 + 1)
    with pytest.raises(InputError, match=f"over {limit.megabytes} MB, too large for {limit.kind}"):
        reader(tmp_path / name)


def test_every_limit_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs/limits.md").read_text("utf-8").lower()
    for limit in (each for each in vars(files).values() if isinstance(each, files.Limit)):
        (row,) = (row for row in manual.splitlines() if row.startswith(f"| {limit.kind}"))
        assert f"| {limit.megabytes} mb" in row


@posix
def test_an_endless_device_is_refused_and_a_pipe_is_read(tmp_path, video, fake_models, capsys):
    assert main(["run", str(video), "/dev/zero"]) == 2
    assert capsys.readouterr().err.count("\n") == 1
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["0:01 Who?\n" * 9000], daemon=True).start()
    assert read_script(pipe) == [(1, "Who?")] * 9000


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("pearl.toml", "vlm = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("pearl.toml", "a." * 50_000 + "a = 1", "nested too deeply"),
        ("pearl.toml", "top_k = " + "9" * 5000, "too long a number"),
        ("pearl.toml", "vlm = " + "[" * 200 + "]" * 200, "vlm cannot be"),
        ("pearl.toml", "cooldown = 0x" + "f" * 5000, "cooldown cannot be"),
        ("walk.json", "[" * 100_000, "nested too deeply"),
        ("walk.json", "9" * 5000, "too long a number"),
        ("walk.jsonl", "[" * 100_000 + "\n", "line 1 is damaged"),
        ("config.json", '{"a":' * 100_000, "nested too deeply"),
        ("model.index.json", "[]", "lists no weights"),
        ("answer.md", "{{" + "(" * 5000, "nested too deeply"),
        ("answer.md", "{% for a in 'a' %}" * 30 + "{% endfor %}" * 30, "cannot be compiled"),
        ("answer.md", "{{ 1 // 0 }}", "ZeroDivisionError"),
        ("tools.py", "(" * 5000, "cannot be loaded"),
        ("script.txt", "9" * 5000 + " Who?", "is not a time"),
        ("open.txt", "1 Who? ;; a ;; " + "(" * 1000 + ")" * 1000, "nested too deeply"),
        ("open.txt", "1 Who? ;; a ;; a{99999999999999999999}", "too long a number"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_past_all_reason_gets_one_short_line(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(tmp_path, name, text)
    assert len(str(caught.value).replace(str(tmp_path), "")) < 300
    assert "\n" not in str(caught.value)


def calls_made(reader, text):
    """Of functions in Python or C. What a regular expression does inside one is not seen."""
    count = 0

    def counted(*_):
        nonlocal count
        count += 1

    sys.setprofile(counted)
    try:
        with contextlib.suppress(InputError):
            reader(text)
    finally:
        sys.setprofile(None)
    return count


def grows_in_step(reader, head, unit, tail, length):
    units = [unit.replace("Z#", f"Z{number}") for number in range(length // len(unit))]
    short, long = (head + "".join(each) + tail for each in (units[: len(units) // 4], units))
    calls_made(reader, short)  # Fills the caches.
    return calls_made(reader, long) < 5 * calls_made(reader, short) + 1000


CUE = "1\n00:00:01,000 --> 00:00:02,000\n"
EVENT = "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,"
ANNOTATED = '[{"video_path": "a.mp4", "timestamps": ['
PIECES = {
    "script.txt": (["", "0:01 "], ["0:01 Who?\n", "1", ":", " ", "\n", "#", "\0"]),
    "pearl.toml": (["", "notify = [", "[streams]\n"], ["'a',", "a.", "[", "9", "\n", "# a\n", "'"]),
    "film.srt": ([CUE, EVENT], [CUE + "Hi\n\n", "-", "-->", "{", "{\\p1", "<i>", "1:", "a\n"]),
    "walk.json": ([ANNOTATED], [json.dumps(question(1)) + ",", "1,", "[],", '{"id": 1},']),
}


@pytest.mark.parametrize("name", PIECES)
def test_a_file_takes_work_in_step_with_its_length(tmp_path, name):
    heads, units = PIECES[name]
    chance, tail = random.Random(0), "1]}]" if name == "walk.json" else ""
    for unit in [*units, *("".join(chance.choices(units, k=2)) for _ in range(4))]:
        head = chance.choice(heads)
        assert grows_in_step(lambda text: read(tmp_path, name, text), head, unit, tail, 4000), unit


@pytest.mark.parametrize("unit", ["-", "-->", "{", "{\\", "{\\p1", "1:", " "])
@pytest.mark.parametrize("head", [CUE, EVENT], ids=["srt", "ass"])
def test_no_pattern_for_subtitles_backtracks(tmp_path, head, unit):
    """At this length, one that took time by the square would not end within the hour."""
    (cue,) = read(tmp_path, "film.srt", f"{head}Hi\n" + unit * (10**6 // len(unit)))
    assert cue.text.startswith("Hi")


@pytest.mark.parametrize("unit", ["[", '{"a":', "9", "1:", "<tool_call>[", "<function=a>", "<ans>"])
def test_replies_and_times_of_any_length_are_read_or_refused(unit):
    text = unit * (300_000 // len(unit))
    for head in "", "<tool_call>", '{"name": "a", "arguments": "':
        assert parse_tool_calls(head + text + '"') == []
    calls = parse_tool_calls(f"<function=a><parameter=b>{text}</function>")
    assert [call.name for call in calls] == ["a"] * ("function" not in unit)
    assert read_choice(text, ["Red", "Blue"]) is None
    for parse in parse_time, parse_age:
        with pytest.raises(InputError):
            parse(text)


NAMES = ["Will", "Mira"]
HEADS = ["", "Did ", "This is ", "When did ", "Who said ", "Tell me when ", "Call him "]
WORDS = """Will|will|Mira and|this is Mira,|Z#,|{Zed}|said|is not|today|at 0:10|'|ok.|at the door"""
"""`Z#` is another name each time."""


def read_every_way(text):
    door = Stream(1, "door", "0", "camera 0", 1.7e9, 0)
    setting = Setting(NAMES, 100, 1.7e9, recent=[("Mira",)], stream="door", streams=[door])
    for reader in what_to_save, what_to_report:
        reader(f"{text} report", Known(NAMES, [door], door))
    for reader in read_definitions, read_rejection, read_rename, read_remark:
        reader(text, NAMES)
    read_watch(text)
    read_events(text, setting)
    read_questions(text, setting)
    read_with_options(text, [text, "No"], setting)


@pytest.mark.parametrize("word", WORDS.split("|"))
def test_english_takes_work_in_step_with_its_length(word):
    chance = random.Random(word)
    head, length = (
        ("Did ", MAX_TURN_LENGTH - 10) if word == "Will" else (chance.choice(HEADS), 1600)
    )
    assert grows_in_step(read_every_way, head, f"{word} ", chance.choice("?."), length)


@pytest.mark.parametrize(
    ("message", "cause"),
    [("/watch someone says ", "up to 500 characters"), ("Save a clip of ", "too long")],
)
def test_a_long_order_is_refused(open_assistant, stage, message, cause):
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(2)
    assert cause in assistant.ask(message + "red " * 200).answer

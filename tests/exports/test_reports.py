import json
import shutil
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from pearl_agent import Evidence
from pearl_agent.cli import main
from pearl_agent.exports import page
from pearl_agent.memory import Memory
from tests.exports.conftest import MONDAY, VISITS
from tests.exports.reading import figures_of, rows_of, visits_of
from tests.figures import stage_frames
from tests.memory.building import all_bytes


@pytest.fixture
def report(capsys, tmp_path):
    """The visits that `pearl report --json` prints, and its remarks."""

    def report_(*arguments):
        capsys.readouterr()
        assert main(["report", "--memory", str(tmp_path / "memory"), "--json", *arguments]) == 0
        out, err = capsys.readouterr()
        return json.loads(out), err

    return report_


def test_it_is_narrowed_by_names_stream_and_window(memory, report):
    def visits(*arguments):
        return visits_of(report(*arguments)[0])

    assert visits() == VISITS
    assert [*report()[0][0]] == ["name", "stream", "start", "end"]
    assert visits("greg", "OLGA") == [each for each in VISITS if each[0] in {"Greg", "Olga"}]
    assert visits(report()[0][4]["name"]) == [VISITS[4]]
    assert visits("--stream", "monday.mp4") == VISITS[:6]
    assert visits("Sam", "--from", "0:07", "--to", "16.5") == [
        ("Sam", "monday", 7, 9),
        ("Sam", "monday", 15, 16.5),
        ("Sam", "tuesday", 7, 8),
    ]
    assert visits("--period", "the last 2 seconds") == [
        ("Sam", "monday", 16, 18),
        ("Greg", "tuesday", 15, 17),
    ]


def test_it_agrees_with_the_chat_beside_which_it_runs(tuesday, report):
    rows = report()[0]
    for name in {row["name"] for row in rows}:
        own = {Evidence(r["stream"], r["start"], r["end"]) for r in rows if r["name"] == name}
        assert set(tuesday.ask(f"When was {name} here?").evidence) == own
    between = "--from=3", "--to=6"
    for text, arguments in [
        ("Who was in the first video, and when?", ["--stream", "monday"]),
        ("When was everyone here between 0:03 and 0:06?", ["--stream=tuesday", *between]),
        ("/report Sam Olga in monday", ["Sam", "Olga", "--stream", "monday"]),
    ]:
        expected = {Evidence(r["stream"], r["start"], r["end"]) for r in report(*arguments)[0]}
        assert set(tuesday.ask(text).evidence) == expected, text


def test_it_loads_no_model_and_changes_nothing(memory, here):
    code = (
        "import sys; from pearl_agent.cli import main; assert not main(sys.argv[1:]);"
        "print(sorted({'torch', 'transformers', 'onnxruntime', 'dlib', 'chromadb', 'langgraph'}"
        " & set(sys.modules)))"
    )
    before = (memory / "catalogue.sqlite3").read_bytes()
    arguments = ["report", "--memory", memory, "--out", "visits.html"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
    assert len(figures_of((here / "visits.html").read_text())) == len(VISITS)
    assert (memory / "catalogue.sqlite3").read_bytes() == before


def test_format_1_is_read_as_it_is(report, tmp_path, here):
    shutil.unpack_archive(Path(__file__).parents[1] / "memory/format_1.zip", tmp_path / "memory")
    rows, _ = report("--out", "visits.html")
    assert {row["name"] for row in rows} == {"Mira", "Zoë"}
    assert set(figures_of((here / "visits.html").read_text())) == {("Mira", "red"), ("Zoë", "blue")}
    with Memory(tmp_path / "memory", write=False) as memory:
        assert memory.info().format == 1


def test_names_stay_text_in_every_file(memory, report, here):
    names = {"Sam": '=HYPERLINK("x";1)', "Greg": "<script>alert(1)</script>", "Olga": "Зоя, 李"}
    with Memory(memory) as opened:
        for old, new in names.items():
            opened.rename(opened.stream("monday"), 18, old, new)
        opened._catalogue.rows("UPDATE streams SET name = '@monday' WHERE name = 'monday'")
    assert report("--out", "a.CSV")[0][0]["name"] == names["Sam"]
    data = (here / "a.CSV").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    assert [[*row.values()] for row in rows_of(data)[:3]] == [
        ["'" + names["Sam"], "'@monday", "0.0", "3.0", "3.0", "0:00:00", "0:00:03"],
        [names["Greg"], "'@monday", "3.0", "6.0", "3.0", "0:00:03", "0:00:06"],
        ["'" + names["Sam"], "'@monday", "6.0", "9.0", "3.0", "0:00:06", "0:00:09"],
    ]
    report("--out", "a.html")
    html = (here / "a.html").read_text("utf-8")
    assert "<script" not in html and "&lt;script" in html and names["Olga"] in html
    assert html.count("src=") == html.count('src="data:') and "href=" not in html


def test_a_long_page_lists_the_latest_and_charts_them_all(memory, report, here, monkeypatch):
    monkeypatch.setattr(page, "MOST_VISITS", 2)
    report("--out", "a.html")
    html = (here / "a.html").read_text()
    assert figures_of(html) == [("Sam", "red"), ("Greg", "blue")]
    assert "The last 2 of 9" in html and html.count('<rect class="visit"') == 9


def test_it_says_what_was_not_watched_or_indexed(open_assistant, recordings, report, here):
    with open_assistant(recordings / "monday.mp4") as assistant:  # The paper's looks for nobody.
        assistant.advance(9)
        assistant.flush()
    rows, said = report("--out", "a.html")
    for caveat in "Not watched: monday 0:09-0:18.", "Not indexed yet: monday 0:00-0:09.":
        assert caveat in said and caveat in (here / "a.html").read_text()
    with Memory(assistant.memory.path) as memory:
        memory.prune(older_than=0)
    assert rows == [] and "No longer kept: monday 0:00-0:09." in report()[1]


def test_a_camera_goes_by_the_clock(open_assistant, report, tmp_path, here):
    epoch = int(time.time()) - 7200
    with open_assistant(None, method="grounded") as camera:
        for frame in stage_frames(MONDAY[:1] * 2, 2):
            camera.push(frame.image, frame.time + 3600 * (frame.time >= 3), wait=True)
        camera.ask("This is Sam.")
        camera.flush()
        camera.memory._catalogue.rows("UPDATE streams SET epoch = :epoch", epoch=epoch)

    def clock(second):
        return datetime.fromtimestamp(epoch + second)

    rows, said = report("--out", "a.csv")
    assert [datetime.fromisoformat(row["start_time"]).timestamp() - epoch for row in rows] == [
        0,
        3603,
    ]
    assert rows_of((here / "a.csv").read_bytes())[1]["start_time"] == str(clock(3603))
    assert "Not watched" in said and str(clock(3)) in said
    assert [row["start"] for row in report("--from", str(clock(60)))[0]] == [3603]
    assert [row["start"] for row in report("--period", "the last 90 minutes")[0]] == [3603]
    rows, said = report("--period", "the last 5 minutes")
    assert rows == [] and "Not watched" in said and "No visit" not in said


@pytest.mark.parametrize(
    "arguments",
    [
        ["Pete"],
        ["Stranger 99"],
        ["--stream", "wednesday"],
        ["--from", "9", "--to", "3"],
        ["--from", "2025-03-31"],
        ["--period", "yesterday"],
        ["--period", "the last minute or so"],
        ["--out", "a.pdf"],
        ["--out", "mine.csv"],
        ["--out", "nowhere/a.csv"],
    ],
    ids=" ".join,
)
def test_bad_input_gets_one_line_and_writes_nothing(memory, here, capsys, arguments):
    (here / "mine.csv").write_text("mine")
    capsys.readouterr()
    assert main(["report", "--memory", str(memory), *arguments]) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines()), all_bytes(here)) == ("", 1, b"mine.csvmine")

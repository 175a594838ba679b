import itertools
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from pearl_agent import Assistant, InputError, Settings
from pearl_agent.cli import main
from pearl_agent.ingest.recorder import Recorder
from pearl_agent.ingest.worker import Worker
from pearl_agent.memory import Memory
from tests.memory.building import add_clip, all_bytes, define, names, open_stream

CATALOGUE = "catalogue.sqlite3"


def foreign(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE recipes (name)")


def edited(change):
    return lambda file: file.write_bytes(change(file.read_bytes()))


HARMS = {
    "missing": lambda file: file.unlink(),
    "emptied": edited(lambda data: b""),
    "one byte": edited(lambda data: data[:1]),
    "header only": edited(lambda data: data[:100]),
    "one page": edited(lambda data: data[:4096]),
    "half": edited(lambda data: data[: len(data) // 8192 * 4096]),
    "nearly whole": edited(lambda data: data[:-1]),
    "zeroed": edited(lambda data: bytes(len(data))),
    "noise": edited(lambda data: random.Random(0).randbytes(len(data))),
    "noise inside": edited(lambda d: d[:8192] + random.Random(0).randbytes(len(d) - 8192)),
    "foreign": foreign,
}


@pytest.fixture
def folders(tmp_path, no_index):
    """One memory as a clean close leaves it, and as a kill does: with its log."""
    with Memory(tmp_path / "closed") as memory:
        add_clip(memory, open_stream(memory), 0, 2)
    with Memory(tmp_path / "closed") as memory:
        define(memory, open_stream(memory), 1, "Mira")
        shutil.copytree(memory.path, tmp_path / "killed")
    return {name: tmp_path / name for name in ("closed", "killed")}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("ending", ["closed", "killed"])
def test_a_damaged_memory_is_reported_and_left_untouched(folders, ending, harm):
    folder = folders[ending]
    HARMS[harm](folder / CATALOGUE)
    before = all_bytes(folder)
    for options in {}, {"create": False}, {"write": False}:
        with pytest.raises(InputError, match="is damaged"):
            Memory(folder, **options)
    assert all_bytes(folder) == before


@pytest.mark.parametrize("harm", ["missing", "emptied"])
def test_every_command_says_so(folders, harm, video, fake_models, tmp_path, capsys):
    folder = folders["closed"]
    HARMS[harm](folder / CATALOGUE)
    before = all_bytes(folder)
    (script := tmp_path / "script.txt").write_text("0:01 Who is here?")
    commands = [["index", video], ["run", video, script], ["chat", video], ["ask", "Who is here?"]]
    upkeep = ["info"], ["verify", "--repair"], ["reindex"], ["forget", "Mira"], ["concepts"]
    for command in [*commands, *(["memory", *each] for each in upkeep)]:
        assert main([*map(str, command), "--memory", str(folder)]) == 2, command
        assert "is damaged" in capsys.readouterr().err, command
    for source in video, None:
        with pytest.raises(InputError, match="is damaged"):
            Assistant(source, settings=Settings(memory=folder))
    assert all_bytes(folder) == before


def test_an_index_alone_shows_that_there_was_a_memory(tmp_path):
    (tmp_path / "index").mkdir()
    (tmp_path / "index/chroma.sqlite3").touch()
    with pytest.raises(InputError, match="it is missing"):
        Memory(tmp_path)


def test_a_file_that_only_lags_behind_its_log_is_sound(tmp_path, no_index):
    """Earlier versions left even the tables in the log until they closed."""
    with closing(sqlite3.connect(blank := tmp_path / "blank")) as database:
        database.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
    with Memory(tmp_path / "open") as memory:
        add_clip(memory, stream := open_stream(memory), 0, 2)
        define(memory, stream, 1, "Mira")
        memory._catalogue.rows("VACUUM")  # Every page is now in the log.
        shutil.copytree(memory.path, tmp_path / "killed")
    shutil.copy(blank, tmp_path / "killed" / CATALOGUE)
    for write in False, True:
        with Memory(tmp_path / "killed", write=write) as memory:
            assert (names(memory), len(memory.clips())) == (["Mira"], 1)


@pytest.mark.parametrize("reached", ["the lock", "an empty file", "a header"])
def test_a_first_start_that_was_killed_opens(tmp_path, video, fake_models, reached):
    (folder := tmp_path / "memory").mkdir()
    (folder / "writer.lock").touch()
    if reached != "the lock":
        with closing(sqlite3.connect(folder / CATALOGUE)) as database:
            database.execute("PRAGMA journal_mode = WAL" if reached == "a header" else "SELECT 1")
    assert main(["index", str(video), "--memory", str(folder), "--method", "paper"]) == 0
    with Memory(folder, write=False) as memory:
        assert len(memory.clips()) == 6


@pytest.mark.parametrize(
    ("owner", "step", "nth"),
    [
        (Memory, "add_clip", 2),
        (Recorder, "_jpeg", 4),
        (Recorder, "_jpeg", 5),
        (Worker, "submit", 2),
    ],
)
def test_an_interrupted_index_says_how_to_go_on_and_does(
    tmp_path, video, fake_models, monkeypatch, capsys, owner, step, nth
):
    calls, original = itertools.count(1), getattr(owner, step)

    def interrupted(*arguments, **options):
        if next(calls) == nth:
            raise KeyboardInterrupt
        return original(*arguments, **options)

    monkeypatch.setattr(owner, step, interrupted)
    command = ["index", str(video), "--memory", str(tmp_path / "memory"), "--method", "paper"]
    assert main(command) == 130
    assert "is lost. Run the same command to go on." in capsys.readouterr().err
    with Memory(tmp_path / "memory", write=False) as memory:
        assert all(clip.times for clip in memory.clips())
    assert main(command) == 0
    with Memory(tmp_path / "memory", write=False) as memory:
        assert memory.covered(memory.stream()) == [(0, 18)]
        assert all(clip.indexed for clip in memory.clips())


def test_a_clip_without_frames_is_not_waited_for(memory, stream):
    memory.add_clip(stream, 0, 0.1, [])
    assert memory.pending(1) == memory.pending(1, looks=True) == []

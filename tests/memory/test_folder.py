import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from pearl_agent.errors import InputError, PearlError
from pearl_agent.memory import Memory, MemoryBusy
from tests.memory.building import (
    add_clip,
    all_bytes,
    define,
    names,
    open_stream,
    spans,
    vector,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")

OTHER_PROCESS = """
import sys
from pearl_agent.memory import Memory, MemoryBusy

try:
    Memory(sys.argv[1])
except MemoryBusy as busy:
    print(busy)
with Memory(sys.argv[1], write=False) as reader:
    for _ in sys.stdin:
        print(len(reader.clips()), flush=True)
"""


def test_another_process_may_read_but_not_write(memory, stream):
    command = [sys.executable, "-u", "-c", OTHER_PROCESS, memory.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert f"process {os.getpid()} ".encode() in other.stdout.readline()
        for count in (1, 2):
            add_clip(memory, stream, count, count + 1)
            os.write(other.stdin.fileno(), b"\n")
            assert int(other.stdout.readline()) == count


def test_closing_lets_the_next_writer_in(memory):
    with pytest.raises(MemoryBusy):
        Memory(memory.path)
    memory.close()
    with Memory(memory.path) as second:
        assert second.writable


def test_a_reader_changes_nothing(memory, stream):
    add_clip(memory, stream, 0, 1)
    define(memory, stream, 0, "Mira")
    with Memory(memory.path, write=False) as reader:
        reader.bind("perceiver", "any")
        for change in (
            lambda: define(reader, stream, 0, "Tom"),
            lambda: reader.forget("Mira"),
            lambda: reader.prune(older_than=0),
        ):
            with pytest.raises(InputError, match="reading only"):
                change()
    assert (names(memory), memory.info().clips, memory.info().perceiver) == (["Mira"], 1, None)


@posix
def test_the_folder_is_private(tmp_path):
    (tmp_path / "existing").mkdir(mode=0o755)
    for folder in (tmp_path / "existing", tmp_path / "new" / "nested"):
        Memory(folder).close()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize("options", [{"write": False}, {"create": False}])
def test_a_missing_memory_is_not_made_by_looking(tmp_path, options):
    with pytest.raises(InputError, match="no memory"):
        Memory(tmp_path / "absent", **options)
    assert list(tmp_path.iterdir()) == []


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "holiday.jpg").write_bytes(b"precious")
    before = all_bytes(tmp_path)
    with pytest.raises(InputError, match="not a memory"):
        Memory(tmp_path)
    with pytest.raises(InputError, match="not a folder"):
        Memory(tmp_path / "holiday.jpg")
    assert all_bytes(tmp_path) == before


@pytest.mark.parametrize("write", [True, False])
@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 99", "format 99.*Upgrade"), ("PRAGMA application_id = 7", "not a")],
)
def test_a_newer_or_foreign_catalogue_is_refused(memory, write, change, message):
    memory.close()
    with closing(sqlite3.connect(memory.path / "catalogue.sqlite3")) as database:
        database.execute(change)
    with pytest.raises(InputError, match=message):
        Memory(memory.path, write=write)


def test_a_ruined_catalogue_is_named(memory):
    memory.close()
    (memory.path / "catalogue.sqlite3").write_bytes(b"rubbish" * 999)
    with pytest.raises(InputError, match="is damaged"):
        Memory(memory.path)


@contextmanager
def no_file_over(size):
    """Writes fail as they do on a full disk."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix
@pytest.mark.parametrize("room", [100, 5000], ids=["for a frame", "for the catalogue"])
def test_no_room_is_a_clear_error_and_loses_nothing(memory, stream, room):
    add_clip(memory, stream, 0, 2)
    with pytest.raises(PearlError, match="free some space"), no_file_over(room):
        add_clip(memory, stream, 2, 4)
    with pytest.raises(PearlError, match="free some space"), no_file_over(room):
        define(memory, stream, 1, "Mira")
    assert (spans(memory.clips()), memory.covered(stream), names(memory)) == (
        [(0, 2)],
        [(0, 2)],
        [],
    )

    assert len(memory.frames(add_clip(memory, stream, 2, 4))) == 2
    assert memory.verify().problems == ()


@contextmanager
def bound_by_permissions():
    """Root may write anywhere, so under root be an ordinary user for a while."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@posix
def test_a_read_only_folder_can_be_read(memory, stream):
    add_clip(memory, stream, 0, 2)
    memory.close()
    with tempfile.TemporaryDirectory() as parent:
        folder = shutil.copytree(memory.path, Path(parent, "memory"))
        for path in [*Path(parent).rglob("*"), Path(parent)]:
            path.chmod(0o555)
        with bound_by_permissions():
            for target in (folder, folder.with_name("new")):
                with pytest.raises(InputError, match="read-only"):
                    Memory(target)
            with Memory(folder, write=False) as reader:
                ((clip, _),) = reader.view(stream, 2).search(vector(0), 1)
                assert len(reader.frames(clip)) == 2


def test_a_lost_frame_is_reported_and_repaired(memory, stream):
    clips = [add_clip(memory, stream, start, start + 1) for start in range(3)]
    ((_, lost),) = memory.frames(clips[1])
    next(path for path in memory.path.rglob("*.jpg") if path.read_bytes() == lost).write_bytes(b"")
    with pytest.raises(PearlError, match="verify --repair"):
        memory.frames(clips[1])
    (problem,) = memory.verify().problems
    assert "0:01-0:02 of 'a.mp4'" in problem

    assert memory.verify(repair=True).dropped == 1

    assert memory.covered(open_stream(memory)) == [(0, 1), (2, 3)]
    assert memory.verify().problems == ()


def test_verify_compares_the_tables(memory, stream):
    add_clip(memory, stream, 0, 1)
    memory._catalogue.rows("DELETE FROM vectors")
    assert memory.verify().problems == ("Clips whose vector is missing or unexpected: 1.",)

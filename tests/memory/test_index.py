import os
import shutil
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from pearl_agent.memory import Memory, chroma
from pearl_agent.memory.chroma import Chroma
from tests.memory.building import add_clip, define, open_stream, vector, wait_for_index


@pytest.fixture
def folder(memory, stream):
    """A closed memory with a complete index."""
    for start in range(6):
        add_clip(memory, stream, start, start + 1)
        define(memory, stream, start, f"Name {start}", vector=vector(start))
    wait_for_index(memory)
    memory.close()
    return memory.path


def assert_finds(memory):
    view = memory.view(memory.stream(), 9)
    assert view.search(vector(3), 1)[0][0].start == 3
    assert [concept.name for concept in view.concepts_like(vector(3), 1)] == ["Name 3"]


def test_a_cleanly_closed_index_is_used_again_even_in_a_copy(folder, monkeypatch):
    copy = shutil.copytree(folder, folder.with_name("a copy? #1 100%"))
    shutil.rmtree(folder)
    asked, nearest = [], Chroma.nearest
    monkeypatch.setattr(Chroma, "add", lambda *_: pytest.fail("rebuilt"))
    monkeypatch.setattr(Chroma, "nearest", lambda *args: asked.append(args[1]) or nearest(*args))
    with Memory(copy) as memory:
        verdict = memory.verify()
        assert_finds(memory)
    assert (verdict.problems, verdict.index) == ((), "sound")
    assert asked == ["clips", "concepts"]


def flip_a_byte(index):
    data = bytearray((index / "chroma.sqlite3").read_bytes())
    data[len(data) // 2] ^= 1
    (index / "chroma.sqlite3").write_bytes(data)


def empty_the_graph(index):
    next(index.glob("*/data_level0.bin")).write_bytes(b"")


@pytest.mark.parametrize("damage", [flip_a_byte, empty_the_graph, shutil.rmtree])
def test_a_damaged_index_is_noticed_and_rebuilt(folder, damage):
    damage(folder / "index")
    with Memory(folder, write=False) as reader:
        assert reader.verify().index == "unsealed"
        assert_finds(reader)
    with Memory(folder) as memory:
        assert_finds(memory)
        assert memory.verify().index == "rebuilt"
        assert_finds(memory)
    with Memory(folder, write=False) as reader:
        assert reader.verify().index == "sound"


def test_the_index_fills_in_the_background(tmp_path, monkeypatch):
    monkeypatch.setattr("pearl_agent.memory.index._BATCH", 2)
    with Memory(tmp_path) as memory:
        stream = open_stream(memory)
        for start in range(9):
            add_clip(memory, stream, start, start + 1)
        deadline = time.monotonic() + 120
        while not (found := memory._index.nearest("clips", vector(0), 99)) or len(found.ids) < 9:
            assert time.monotonic() < deadline
            time.sleep(0.02)


def test_search_outlives_a_failing_index(folder, monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError("no space\nleft")

    with Memory(folder) as memory:
        wait_for_index(memory)
        monkeypatch.setattr(Chroma, "nearest", fail)
        assert_finds(memory)
    assert "index failed (no space left)" in caplog.text


ISOLATED = """
import sys
from pearl_agent.memory import Memory, chroma

def report(event, args):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event)
    if event == "open" and str(args[0]).endswith(".env"):
        print(args)

sys.addaudithook(report)
with Memory(sys.argv[1], write=False) as reader:
    reader.view(reader.stream(), 9).search([1.0] * 48, 1)
assert "chromadb" not in sys.modules
with Memory(sys.argv[1]) as memory:
    print(memory.verify().index)
"""


def test_chroma_ignores_its_surroundings_and_opens_no_connection(folder, tmp_path):
    (tmp_path / ".env").write_text("CHROMA_SERVER_HTTP_PORT=for another program", "utf-16")
    result = subprocess.run(
        [sys.executable, "-c", ISOLATED, folder],
        cwd=tmp_path,
        env=os.environ | {"CHROMA_API_IMPL": "no.such.Api", "ALLOW_RESET": "perhaps"},
        capture_output=True,
        text=True,
    )
    assert (result.stdout, result.stderr) == ("sound\n", "")


@pytest.mark.parametrize("flushed", [0, 8])
def test_its_files_hold_nothing_but_what_it_was_given(tmp_path, monkeypatch, flushed):
    monkeypatch.setitem(chroma._GRAPH, "sync_threshold", flushed or 1000)
    vectors = np.array([vector(seed) for seed in range(8)])
    with closing(Chroma(tmp_path)) as index:
        index.add("clips", list(range(8)), vectors)
    (slots,) = (path.read_bytes() for path in tmp_path.glob("*/data_level0.bin"))
    assert [bool(any(slot)) for slot in np.frombuffer(slots, "u1").reshape(100, -1)] == (
        [True] * flushed + [False] * (100 - flushed)
    )
    with closing(Chroma(tmp_path)) as index:
        assert [index.nearest("clips", each, 1)[0] for each in vectors] == list(range(8))

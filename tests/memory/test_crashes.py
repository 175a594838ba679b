"""A writer is killed at seeded moments, and what it had acknowledged must be there."""

import itertools
import multiprocessing
import os
import random
import signal
import time
from contextlib import suppress

import pytest

from pearl_agent.memory import Memory, chroma
from tests.memory.building import (
    add_clip,
    all_bytes,
    define,
    exchange,
    jpeg,
    names,
    open_stream,
    spans,
    subject,
    vector,
    wait_for_index,
)

FLUSH_EVERY = 4
"""Records between Chroma's flushes, in place of 1,000, so that every kill can meet one."""


def write_until_killed(folder, acknowledge, erase):
    chroma._GRAPH["sync_threshold"] = FLUSH_EVERY
    while True:
        with Memory(folder) as memory:
            stream = open_stream(memory)
            wait_for_index(memory)
            resume = int(max((end for _, end in memory.covered(stream)), default=0))
            for start in range(resume, resume + 24, 2):
                clip = add_clip(memory, stream, start, start + 2)
                memory.add_looks(clip, {start: [subject(start)]})
                acknowledge.send(("clip", start))
                if start % 8 == 0:
                    define(memory, stream, start, f"Name {start}", seed=start)
                    acknowledge.send(("name", f"Name {start}"))
                if erase:
                    define(memory, stream, start, "Secret", seed=10**6)
                    memory.record(exchange(stream, start, "Where is Secret?"))
                    memory.forget("Secret")


def wait_for_a_flush(folder):
    def graph_files():
        with suppress(FileNotFoundError):
            return {path: path.stat().st_mtime_ns for path in folder.glob("index/*/*.bin")}

    before, deadline = graph_files(), time.monotonic() + 60
    while graph_files() == before:
        assert time.monotonic() < deadline, "Chroma never flushed"
        time.sleep(0.0002)


def kill_a_writer(folder, seed):
    """Return what it acknowledged."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["chromadb", "pearl_agent.memory", "pytest"])
    heard, acknowledge = processes.Pipe(duplex=False)
    moment = ("flush", "any", "erasing")[seed % 3]
    arguments = folder, acknowledge, moment == "erasing"
    writer = processes.Process(target=write_until_killed, args=arguments)
    writer.start()
    acknowledge.close()
    try:
        assert heard.poll(120)
        if moment == "flush":
            wait_for_a_flush(folder)
        else:
            time.sleep(random.Random(seed).uniform(0, 0.6))
    finally:
        writer.kill()
        writer.join()
    assert writer.exitcode == -signal.SIGKILL
    acknowledged = []
    with heard, suppress(EOFError):
        while True:
            acknowledged.append(heard.recv())
    return acknowledged


@pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGKILL")
def test_a_kill_loses_nothing_that_was_acknowledged(tmp_path, request, monkeypatch):
    monkeypatch.setitem(chroma._GRAPH, "sync_threshold", FLUSH_EVERY)
    acknowledged = []
    for seed in range(request.config.getoption("--kills")):
        acknowledged += kill_a_writer(tmp_path, seed)
        with Memory(tmp_path, write=False) as reader:
            seen_by_reader = reader.clips()
        with Memory(tmp_path) as memory:
            stream, clips = memory.stream(), memory.clips()
            end = int(clips[-1].end)
            stored = {("clip", clip.start) for clip in clips if clip.indexed}
            assert stored | {("name", name) for name in names(memory)} >= set(acknowledged)
            assert clips == seen_by_reader
            assert spans(clips) == list(itertools.pairwise(range(0, end + 1, 2)))
            assert memory.covered(stream) == [(0, end)]
            assert memory.frames(clips[-1]) == [(t, jpeg(t)) for t in (end - 2, end - 1)]
            assert "Secret" in names(memory) or b"Secret" not in all_bytes(tmp_path)

            for clip in memory.pending(9):
                memory.index_clip(clip, vector(clip.start))
            wait_for_index(memory)
            view = memory.view(stream, end)
            for clip in random.Random(seed).choices(clips, k=8) + clips[-2:]:
                assert view.search(vector(clip.start), 1)[0][0] == clip
            verdict = memory.verify()
            assert (verdict.problems, verdict.index) == ((), "sound")

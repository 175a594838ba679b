import itertools
import tempfile

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_agent.memory import Memory
from tests.memory.building import (
    add_clip,
    define,
    exchange,
    jpeg,
    names,
    open_stream,
    spans,
    subject,
    vector,
)


def fill(memory, stream, until):
    for start in range(0, until, 4):
        clip = add_clip(memory, stream, start, start + 4)
        rows = np.stack([vector(time) for time in clip.times])
        memory.add_looks(clip, {time: [subject(time)] for time in clip.times}, rows)
        define(memory, stream, start + 1, f"{stream.name} {start + 1}", seed=start)
        memory.record(exchange(stream, start + 1, f"{stream.name} {start + 1}?"))


def test_nothing_later_shows(memory, stream):
    fill(memory, stream, 16)
    view = memory.view(stream, 10.5)
    running = memory.clips()[2]

    assert spans(view.clips()) == [(0, 4), (4, 8)]
    assert (view.current().end, view.current().times) == (10.5, (8, 9, 10))
    for clip in (view.current(), running):
        assert view.frames(clip) == [(time, jpeg(time)) for time in (8, 9, 10)]
        expected = [vector(time) for time in (8, 9, 10)]
        np.testing.assert_allclose(view.frame_vectors(clip), expected, atol=1e-3)
    assert sorted(spans(clip for clip, _ in view.search(vector(8), 9))) == [(0, 4), (4, 8)]
    assert [look.time for look in view.looks()] == list(range(11))
    assert view.motion(5, 99) == [b"from 4", b"from 8"]
    assert names(view) == ["a.mp4 1", "a.mp4 5", "a.mp4 9"]
    assert len(view.concepts_like(vector(13), 9)) == 3
    assert [turn.time for turn in view.history(2)] == [5, 9]


def test_a_moment_on_a_boundary_loses_no_clip(memory, stream):
    fill(memory, stream, 8)
    view = memory.view(stream, 4)
    assert spans(view.clips()) == [(0, 4)]
    assert (view.current().start, view.current().times) == (4, (4,))
    assert memory.view(stream, 8).current() is None


def test_earlier_streams_show_whole_and_later_ones_only_their_names(memory):
    first, second, third = (open_stream(memory, name) for name in "abc")
    for stream in (third, second, first):
        fill(memory, stream, 8)
    view = memory.view(second, 4)

    assert names(view) == ["c 1", "c 5", "b 1", "a 1", "a 5"]
    assert [clip.stream for clip in view.clips(all_streams=True)] == ["a", "a", "b"]
    assert [clip.stream for clip in view.clips()] == ["b"]
    assert [look.stream for look in view.looks(all_streams=True)] == ["a"] * 8 + ["b"] * 5
    assert sorted(clip.stream for clip, _ in view.search(vector(0), 9)) == ["a", "a", "b"]
    assert [clip.stream for clip, _ in view.search(vector(0), 9, start=0)] == ["b"]
    assert {turn.input for turn in view.history(9)} == {"a 1?", "a 5?", "b 1?"}
    assert len(view.frames(view.clips(all_streams=True)[1])) == 4


def test_ranges(memory, stream):
    fill(memory, stream, 16)
    view = memory.view(stream, 16)
    assert spans(view.clips(4, 8)) == [(4, 8)]
    assert spans(view.clips(3.5, 8.5)) == [(0, 4), (4, 8), (8, 12)]
    assert spans(view.clips(4, 4)) == [(4, 8)]
    assert [(look.time, look.clip_start) for look in view.looks(3, 4)] == [(3, 0), (4, 4)]


def test_a_clip_shows_before_it_is_embedded(memory, stream):
    clips = [add_clip(memory, stream, start, start + 2, indexed=False) for start in (0, 2, 4)]
    view = memory.view(stream, 5)
    assert view.clips() == clips[:2]
    assert view.pending(9) == [clips[1], clips[0]]
    assert view.search(vector(0), 3) == []
    assert view.frame_vectors(clips[0]) is None


def test_clips_without_looks_are_listed_once_they_have_ended(memory, stream):
    clips = [add_clip(memory, stream, start, start + 2) for start in (0, 2, 4, 6)]
    memory.add_looks(clips[1], {})
    view = memory.view(stream, 7)
    assert view.unperceived(9) == [clips[2], clips[0]]
    assert view.unperceived(1) == [clips[2]]


def test_asking_again_replaces_the_earlier_answer(memory, stream):
    cited = (add_clip(memory, stream, 0, 2).evidence,)
    turns = [
        exchange(stream, 3, "Who?"),
        exchange(stream, 3, "Where?"),
        exchange(stream, 3, "Who?", "Zoë.", ("Zoë",), cited),
    ]
    for turn in turns:
        memory.record(turn)
    assert memory.conversation() == memory.conversation(stream) == turns[1:]
    assert memory.conversation(open_stream(memory, "b.mp4")) == []


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    pieces=st.lists(st.tuples(st.floats(0.04, 8), st.booleans() | st.just(True)), max_size=10),
    share=st.floats(0, 1.1),
    n=st.integers(0, 3),
)
def test_neighbours_adjoin_and_have_ended(pieces, share, n):
    edges = [0.0, *itertools.accumulate(length for length, _ in pieces)]
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        other, stream = open_stream(memory, "other"), open_stream(memory)
        slots = []
        for (start, end), (_, stored) in zip(itertools.pairwise(edges), pieces, strict=True):
            memory.add_clip(other, start, end, [])
            slots.append(memory.add_clip(stream, start, end, []) if stored else None)
        view = memory.view(stream, share * edges[-1])
        runs = itertools.groupby(slots, lambda clip: bool(clip and clip.end <= view.time))
        for run in [list(run) for visible, run in runs if visible]:
            for place, clip in enumerate(run):
                assert view.around(clip, n) == run[max(0, place - n) : place + n + 1]

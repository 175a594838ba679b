"""Several streams over one memory, one set of models and one worker."""

import math
from contextlib import ExitStack

import pytest

from pearl_agent import Assistant, Settings
from pearl_agent.errors import InputError
from pearl_agent.ingest.playhead import Playhead
from pearl_agent.ingest.recorder import Recorder
from pearl_agent.ingest.shedding import Shedding
from pearl_agent.library import Library
from pearl_agent.memory import Memory
from pearl_agent.perception.tracks import stretches_of
from pearl_agent.video.source import Shot
from tests.figures import actor, stage_frames


@pytest.fixture
def library(fake_models, tmp_path):
    with Library(Settings(memory=tmp_path / "memory")) as library:
        yield library


@pytest.fixture
def join(library):
    with ExitStack() as opened:
        yield lambda source: opened.enter_context(Assistant(source, library=library))


def test_closing_one_stream_leaves_the_others_running(library, join, stage, video):
    first, second = join(stage), join(video)
    first.advance(5)
    first.close()
    second.advance()
    assert list(library.playheads) == ["colours"]
    assert library.memory.covered(second.stream) == [(0, pytest.approx(18))]
    assert library.memory.pending(1, looks=True) == []


def test_a_source_cannot_be_open_twice(library, join, stage):
    first = join(stage)
    with pytest.raises(InputError, match="open already, as 'stage'"):
        join(stage)
    first.advance(2)
    assert library.playheads["stage"].time == 2


def test_conversations_know_nothing_of_each_other(join, stage):
    assistant = join(stage)
    assistant.advance(1)
    assistant.ask("This is Mira.")
    assistant.advance(5)
    assistant.ask("The one on the right is Tom.")
    for conversation, name in ("a", "Mira"), ("b", "Tom"):
        assistant.ask(f"Is {name} here?", conversation=conversation)
    for conversation, name in ("a", "Mira"), ("b", "Tom"):
        turn = assistant.ask("When did you first see her?", conversation=conversation)
        assert turn.query.who == (name,)
    assert [len(assistant.memory.latest_turns(each)) for each in ("", "a", "b")] == [2, 2, 2]


def recorded(tmp_path, behind, scenes):
    """The memory's clips after a live stream whose indexing is `behind(time)` seconds."""
    with Memory(tmp_path / "memory") as memory:
        stream = memory.open_stream("door", "", "door", epoch=0.0)
        shedding = Shedding(lambda: behind(playhead.time))
        playhead = Playhead(
            None,
            memory,
            stream,
            lambda at: Recorder(memory, stream, at, shedding=shedding),
            shedding,
        )
        for frame in stage_frames(scenes, fps=5):
            playhead.push(Shot.from_image(frame.time, frame.image))
        playhead.close()
        return memory.clips(), memory.covered(stream)


BUSY = [(16, [actor("red", move="windmill", starts=(0,), seconds=16)])]


@pytest.mark.parametrize(("behind", "kept"), [(8, 16), (15, 8), (30, 6)])
def test_a_stream_that_is_behind_keeps_fewer_frames_and_is_still_watched(tmp_path, behind, kept):
    clips, _ = recorded(tmp_path, lambda _: behind, BUSY)
    times = [time for clip in clips for time in clip.times]
    assert len(times) == kept
    assert len(stretches_of(times)) == 1


def test_frames_that_cost_nothing_are_never_dropped(tmp_path):
    clips, _ = recorded(tmp_path, lambda _: 30, [(8, [actor("red")])])
    assert sum(len(clip.times) for clip in clips) == 8


def test_a_swamped_stream_leaves_a_gap_until_it_has_well_recovered(tmp_path):
    def behind(time):
        return 0 if time < 4 or time >= 12 else math.inf if time < 8 else 30

    _, covered = recorded(tmp_path, behind, BUSY)
    assert [(round(start), round(end)) for start, end in covered] == [(0, 4), (12, 16)]

from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_agent.video.segmenter import Cut, Sample, Segmenter
from pearl_agent.video.source import Shot
from tests.video.footage import picture

SCENES = [picture(scene) for scene in range(3)]
seeded = settings(derandomize=True, max_examples=60, deadline=None)
streams = st.lists(
    st.tuples(st.sampled_from([1 / 29.97, 0.1, 0.25, 0.5, 1.0, 3.3, 20.0]), st.integers(0, 2)),
    min_size=1,
    max_size=40,
)


def shots_of(steps, start=0.0):
    starts = accumulate((duration for duration, _ in steps), initial=start)
    return [
        Shot.from_image(time, SCENES[scene], duration)
        for time, (duration, scene) in zip(starts, steps, strict=False)
    ]


def scenes(*lengths):
    return shots_of(
        [(0.25, n % 3) for n, seconds in enumerate(lengths) for _ in range(int(seconds * 4))]
    )


def segment(shots, start=0.0, boundaries=None):
    segmenter = Segmenter(start, boundaries)
    events = [event for shot in shots for event in segmenter.push(shot)]
    return events + segmenter.close(shots[-1].time + shots[-1].duration)


def spans(events):
    return [(event.start, event.end) for event in events if isinstance(event, Cut)]


def when(event):
    return event.end if isinstance(event, Cut) else event.time


@seeded
@given(streams, st.sampled_from([0.0, 12.345, 86400 / 7]))
def test_clips_are_bounded_and_cover_the_stream(steps, start):
    shots = shots_of(steps, start)
    clips = spans(segment(shots, start))
    assert clips[0][0] == start
    assert clips[-1][1] == pytest.approx(shots[-1].time + shots[-1].duration, abs=1e-5)
    assert all(first[1] == second[0] for first, second in pairwise(clips))
    assert all(0 < end - begin <= 8 + 1e-5 for begin, end in clips)
    assert all(end - begin >= 1 - 1e-5 for begin, end in clips[:-1])


@seeded
@given(streams)
def test_each_second_of_a_clip_has_the_shot_then_on_screen(steps):
    shots, samples = shots_of(steps), []
    for event in segment(shots):
        if isinstance(event, Sample):
            assert event.shot is [s for s in shots if s.time <= event.time + 1e-6][-1]
            samples.append(event.time)
            continue
        assert samples == pytest.approx([event.start + n for n in range(len(samples))])
        assert 0 < event.end - samples[-1] <= 1 + 1e-5
        samples = []
    assert not samples


@seeded
@given(streams, streams, streams)
def test_the_future_changes_nothing_and_nothing_comes_late(past, future, other):
    segmenter, shots = Segmenter(0.0), shots_of(past)
    known = [(type(event), when(event)) for shot in shots for event in segmenter.push(shot)]
    for ending in (future, other):
        events = [(type(event), when(event)) for event in segment(shots_of(past + ending))]
        assert [event for event in events if event[1] <= shots[-1].time + 1e-6] == known


def test_long_scenes_are_split_and_short_ones_merged():
    assert spans(segment(scenes(3, 0.5, 2, 10))) == [(0, 3), (3, 5.5), (5.5, 13.5), (13.5, 15.5)]


def test_supplied_boundaries_are_the_only_cuts():
    events = segment(scenes(3, 12), boundaries=[12.1, 0, 0.5, 99])
    assert spans(events) == [(0, 0.5), (0.5, 12.1), (12.1, 15)]


def test_resuming_inside_a_frame_samples_it_at_once():
    shot = Shot.from_image(4.9, SCENES[0], 0.2)
    assert Segmenter(5.0).push(shot) == [Sample(5.0, shot)]


def test_advancing_holds_the_last_shot():
    segmenter, shot = Segmenter(0.0), Shot.from_image(0.0, SCENES[0], 20)
    segmenter.push(shot)
    assert segmenter.advance(8.5)[-2:] == [Cut(0, 8), Sample(8, shot)]
    assert segmenter.start == 8


def test_no_shots_make_no_clip():
    assert Segmenter(0.0).close(5.0) == []


def test_a_scene_goes_on_through_the_cuts_that_are_made_for_length():
    segmenter = Segmenter(0.0)
    for shot in scenes(2, 10):
        segmenter.push(shot)
    assert (segmenter.scene_start, segmenter.start) == (2, 10)

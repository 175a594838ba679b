import time

import numpy as np
import pytest

from pearl_agent.errors import InputError
from pearl_agent.memory import Memory, erasing
from pearl_agent.memory.folder import folder_size
from pearl_agent.memory.frames import FrameFiles
from pearl_agent.types import Box, Subject
from tests.memory.building import (
    BOX,
    add_clip,
    all_bytes,
    define,
    exchange,
    features,
    forget,
    jpeg,
    names,
    open_stream,
    spans,
    subject,
    vector,
    wait_for_index,
)

MIRA, TOM = 1000, 2000
ASIDE = Box(0.625, 0.125, 0.875, 0.75)


def half(seed):
    return features(seed)[:48].astype("<f2").tobytes()


def test_a_forgotten_concept_is_in_no_file(memory, stream):
    clip = add_clip(memory, stream, 0, 2)
    memory.add_looks(clip, {0: [subject(MIRA), subject(TOM, ASIDE)], 1: [subject(MIRA)]})
    define(memory, stream, 1, "Mirabel", seed=MIRA, description="freckled", motion=b"her gait")
    define(memory, stream, 1, "Tom", seed=TOM, sentence="This is MIRABEL's brother Tom.")
    define(memory, stream, 1, "Cup", seed=3000, description="a cup that Mirabel holds")
    memory.reject(stream, 1, "Tom", frames=[(1, jpeg(MIRA))], box=BOX, features=features(MIRA))
    memory.rename(stream, 2, "Mirabel", "Quenby")
    for number in range(150):  # Enough to make SQLite move rows between pages.
        memory.record(
            exchange(stream, number % 7, f"Is quenby in shot {number}?", "Yes. " * number)
        )
        memory.record(exchange(stream, number % 5, f"Is Tom in shot {number}?"))
    memory.record(exchange(stream, 3, "And her hat?", "Vermilion.", ("Quenby",)))
    wait_for_index(memory)
    words = [b"mirabel", b"quenby", b"freckled", b"her gait", b"vermilion"]
    data = [features(MIRA)[:48].tobytes(), half(MIRA), jpeg(MIRA)[-200:-100]]
    data += [row[0] for row in memory._catalogue.rows("SELECT vector FROM events WHERE id = 1")]
    assert all(trace.lower() in all_bytes(memory.path).lower() for trace in words + data)

    with Memory(memory.path, write=False) as reader:
        forgotten = forget(memory, "QUENBY")
        wait_for_index(memory)
        left = all_bytes(memory.path).lower()
        assert names(reader) == ["Tom", "Cup"]

    assert [trace for trace in words + data if trace.lower() in left] == []
    assert (forgotten.name, forgotten.sightings, forgotten.exchanges) == ("Quenby", 2, 151)
    view = memory.view(stream, 9)
    assert view.concepts()[0].views[0].sentence == "This is […]'s brother Tom."
    assert [len(look.subjects) for look in view.looks()] == [1, 0]
    assert half(TOM).lower() in left
    assert len(memory.conversation()) == 150
    assert len(memory.frames(clip)) == 2
    assert memory.verify().problems == ()


@pytest.mark.parametrize(
    ("name", "mention", "other"),
    [
        ("Ann", "_ann_?", "Planning an annual trip"),
        ("Ann", "Wo ist Anns Tasse?", "Hannah"),
        ("小明", "OK小明在哪里", "小红在哪里"),
        ("Tom", "Tom在哪里", "tomorrow"),
        ("Strauß", "STRAUSS or Strauß", "Straus"),
        ("Mr. (B)", "is mr.  (b) here", "Mrs B"),
        ("O'Neil", "Is O’Neil here?", "Neil"),
    ],
)
def test_mentions_are_whole_words_in_any_script(memory, stream, name, mention, other):
    define(memory, stream, 1, name)
    define(memory, stream, 1, "Bystander", seed=TOM, sentence=mention)
    memory.record(exchange(stream, 2, mention))
    memory.record(exchange(stream, 2, other))
    forget(memory, name)
    assert [turn.input for turn in memory.conversation()] == [other]
    assert "[…]" in memory.concepts()[0].views[0].sentence


def test_a_former_name_finds_its_concept_unless_another_has_taken_it(memory, stream):
    for old, new in ("Ann", "Bea"), ("Cy", "Dee"):
        define(memory, stream, 1, old)
        memory.rename(stream, 2, old, new)
    define(memory, stream, 3, "Cy", seed=TOM)
    assert forget(memory, "Ann").name == "Bea"
    assert forget(memory, "Dee").name == "Dee"
    assert [concept.views[0].sentence for concept in memory.concepts()] == ["This is Cy."]
    with pytest.raises(InputError, match="Known names: 'Cy'"):
        forget(memory, "Ann")


def test_namesakes_are_kept_and_reported(memory):
    stream = open_stream(memory, "mira-birthday.mp4")
    define(memory, stream, 1, "Mira")
    define(memory, stream, 1, "Mira's cup", seed=TOM)
    assert forget(memory, "Mira").namesakes == ("Mira's cup", "mira-birthday.mp4")
    assert names(memory) == ["Mira's cup"]


def test_the_sightings_of_a_look_alike_are_kept(memory, stream):
    twin = (vector(MIRA) + vector(TOM) / 2) / np.linalg.norm(vector(MIRA) + vector(TOM) / 2)
    define(memory, stream, 0, "Mira", seed=MIRA)
    define(memory, stream, 0, "Twin", features=features(twin), box=ASIDE)
    seen = [subject(MIRA), Subject(ASIDE, "twin", 1.0, features(twin))]
    memory.add_looks(add_clip(memory, stream, 0, 1), {0: seen})
    forget(memory, "Mira")
    assert [each.label for each in memory.view(stream, 1).looks()[0].subjects] == ["twin"]


def test_a_subject_is_forgotten_from_the_sides_that_it_turned_while_named(memory, stream):
    def turned(degrees):
        angle = np.radians(degrees)
        return subject(np.cos(angle) * vector(MIRA) + np.sin(angle) * vector(MIRA + 5))

    define(memory, stream, 1, "Mira", seed=MIRA)
    turning = {1 + step: [turned(30 * step), subject(TOM, ASIDE)] for step in range(4)}
    memory.add_looks(add_clip(memory, stream, 0, 5), turning)
    memory.add_looks(add_clip(memory, stream, 60, 61), {60: [turned(95)]})
    assert forget(memory, "Mira").sightings == 5
    assert [len(look.subjects) for look in memory.view(stream, 61).looks()] == [1, 1, 1, 1, 0]


def test_an_interrupted_erasure_is_finished_by_the_next_writer(memory, stream, monkeypatch):
    add_clip(memory, stream, 0, 2)
    define(memory, stream, 1, "Mirabel")
    # An open reader keeps the log from being folded in on closing, as a kill would.
    with Memory(memory.path, write=False):
        with monkeypatch.context() as patch:
            patch.setattr(erasing, "_finish", lambda *_: None)
            forget(memory, "Mirabel")
            memory.prune(older_than=0)
            memory.close()
        assert b"Mirabel" in all_bytes(memory.path)
        with Memory(memory.path):
            assert b"Mirabel" not in all_bytes(memory.path)
            assert list(memory.path.rglob("*.jpg")) == []


def test_an_age_limit_prunes_ahead_so_that_it_need_not_after_every_clip(memory):
    camera = open_stream(memory, "camera", epoch=time.time() - 10_000)
    _, _, new = (add_clip(memory, camera, start, start + 2) for start in (0, 1_400, 5_000))

    assert memory.expire(10_500) == 0
    assert memory.expire(9_000) == 2
    assert memory.clips() == [new]


def test_pruning_by_age_keeps_concepts_and_shared_frames(memory):
    camera = open_stream(memory, "camera", epoch=time.time() - 10_000)
    old, new = add_clip(memory, camera, 0, 2), add_clip(memory, camera, 9_000, 9_002)
    still = memory.add_clip(camera, 9_002, 9_003, [(9_002, jpeg(0))])
    memory.add_looks(old, {1: [subject(TOM)]})
    define(memory, camera, 1, "Mira", frames=[(1, jpeg(1))])
    from_file = add_clip(memory, open_stream(memory), 50, 51)

    assert memory.prune(older_than=3600) == 1

    assert memory.clips() == [new, still, from_file]
    assert memory.covered(camera) == [(0, 2), (9_000, 9_003)]
    assert memory.frames(still) == [(9_002, jpeg(0))]
    assert len(list(memory.path.rglob("*.jpg"))) == 4
    assert half(TOM) not in all_bytes(memory.path)
    assert len(memory.view_frames(memory.concepts()[0].views[0])) == 1
    memory.index_clip(old, vector(0))
    memory.add_looks(old, {1: []})
    assert memory.frames(old) == []
    assert memory.verify().problems == ()


def test_a_size_cap_drops_the_oldest_clips(memory, stream):
    random, cap = np.random.default_rng(0), 2_000_000
    for start in range(40):
        clip = memory.add_clip(stream, start, start + 1, [(start, random.bytes(100_000))])
        memory.index_clip(clip, vector(start))
        memory.prune(max_bytes=2 * cap)
    wait_for_index(memory)

    assert memory.prune(max_bytes=cap) > 0
    assert memory.prune(max_bytes=cap) == 0

    kept = spans(memory.clips())
    assert kept == [(start, start + 1) for start in range(40 - len(kept), 40)]
    assert 0.7 * cap < memory.info().bytes <= cap
    assert memory.prune(max_bytes=1) == len(kept)


def test_a_cap_checked_after_every_clip_holds_and_seldom_lists_the_frames(
    memory, stream, monkeypatch
):
    walks, sizes = [], FrameFiles.sizes
    monkeypatch.setattr(FrameFiles, "sizes", lambda files: walks.append(1) or sizes(files))
    random, cap, erased = np.random.default_rng(0), 3_000_000, []
    for start in range(70):
        clip = memory.add_clip(stream, start, start + 1, [(start, random.bytes(50_000))])
        memory.index_clip(clip, vector(start))
        walks.clear()
        erased.append(memory.prune(max_bytes=cap))
        assert bool(walks) == bool(erased[-1])
        assert folder_size(memory.path / "frames") + memory._catalogue.size() <= cap
    assert 0 < np.count_nonzero(erased) < sum(erased) / 5
    assert memory.clips()[-1].end == 70


def test_a_cap_too_small_for_any_clip_is_reported_once(memory, stream, caplog):
    for start in range(3):
        add_clip(memory, stream, start, start + 1)
        memory.prune(max_bytes=1000)
    assert caplog.text.count("Raise --max-size") == 1

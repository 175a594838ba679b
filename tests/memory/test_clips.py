import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pearl_agent.errors import InputError, ModelError
from pearl_agent.memory import Memory
from pearl_agent.types import Evidence
from pearl_agent.video.pictures import decode_jpeg
from tests.memory.building import BOX, add_clip, jpeg, open_stream, spans, subject, vector


def test_a_stream_is_found_again_by_fingerprint(memory):
    first = memory.open_stream("a.mp4", "here/a.mp4", "one", epoch=5.0)
    other = memory.open_stream("a.mp4", "there/a.mp4", "two")
    assert other.name == "a.mp4 (2)"
    assert memory.stream(None) == other
    memory.set_position(first, 12.5)

    again = memory.open_stream("renamed.mp4", "moved/renamed.mp4", "one", epoch=9.0)

    assert (again.id, again.name, again.epoch, again.position) == (first.id, "a.mp4", 5.0, 12.5)
    assert again.location == "moved/renamed.mp4"
    assert memory.stream(None) == again
    assert memory.streams() == [again, other]


def test_an_unknown_stream_lists_the_known(memory, stream):
    with pytest.raises(InputError, match=r"'b\.mp4'.*'a\.mp4'"):
        memory.stream("b.mp4")


def test_a_file_name_in_another_encoding_is_usable(memory):
    name = os.fsdecode(b"caf\xe9.mp4")
    assert open_stream(memory, name) == memory.stream(name)


def test_clips_survive_reopening(memory, stream):
    clip = add_clip(memory, stream, 0, 2.5)
    memory.close()
    with Memory(memory.path) as reopened:
        assert reopened.clips() == [clip]
        assert reopened.clips()[0].indexed
        assert reopened.frames(clip) == [(time, jpeg(time)) for time in (0, 1, 2)]
    assert clip.evidence == Evidence("a.mp4", 0, 2.5)


def test_the_same_span_is_stored_once(memory, stream):
    assert add_clip(memory, stream, 0, 2) == add_clip(memory, stream, 0, 2)
    assert len(memory.view(stream, 9).search(vector(0), 5)) == 1


def test_numpy_times_are_numbers(memory, stream):
    memory.add_clip(stream, np.float32(0), np.int64(2), [(np.float32(0), jpeg(0))], None)
    assert spans(memory.view(stream, np.float32(2)).clips()) == [(0, 2)]
    assert memory.view(stream, np.float32(1)).clips() == []


def test_a_still_camera_is_stored_once(memory, stream):
    for start in (0, 2):
        clip = memory.add_clip(stream, start, start + 2, [(start, jpeg(7)), (start + 1, jpeg(7))])
        memory.add_looks(clip, {time: [subject(1)] for time in clip.times})
    assert len(list(memory.path.rglob("*.jpg"))) == 1
    looks = memory.view(stream, 4).looks()
    assert len(looks) == 4
    assert all(look.subjects is looks[0].subjects for look in looks)
    (seen,) = looks[0].subjects
    assert (seen.box, seen.label, seen.confidence) == (BOX, "person", 0.75)
    np.testing.assert_allclose(seen.features, subject(1).features, atol=1e-3)


def test_pending_lists_unfinished_clips_newest_first(memory, stream):
    done, embedded = add_clip(memory, stream, 0, 1), add_clip(memory, stream, 1, 2)
    bare = add_clip(memory, stream, 2, 3, indexed=False)
    memory.add_looks(done, {0.0: []})
    assert memory.pending(9) == [bare]
    assert memory.pending(9, looks=True) == [bare, embedded]
    assert memory.pending(1, looks=True) == [bare]


def test_covered_merges_what_adjoins(memory, stream):
    for start, end in [(10, 12), (0, 2), (4, 6), (2, 4.0001)]:
        add_clip(memory, stream, start, end)
    assert memory.covered(stream) == [(0, 6), (10, 12)]
    assert memory.covered(open_stream(memory, "b.mp4")) == []


def test_frame_near(memory, stream):
    with pytest.raises(InputError, match="No frame"):
        memory.frame_near(stream, 0)
    add_clip(memory, stream, 2, 4)
    add_clip(memory, stream, 10, 12)
    assert [memory.frame_near(stream, t).time for t in (0, 2.6, 6, 7, 99)] == [2, 3, 3, 10, 11]
    np.testing.assert_array_equal(memory.frame_near(stream, 3).image, decode_jpeg(jpeg(3)))


def test_another_embedder_is_refused_once_there_are_vectors(memory, stream):
    memory.bind("embedder", "mistyped")
    memory.bind("embedder", "first")
    add_clip(memory, stream, 0, 1)
    memory.bind("embedder", "first")
    with Memory(memory.path, write=False) as reader:
        for opened in (memory, reader):
            with pytest.raises(InputError, match=r"first, not second.*pearl memory reindex"):
                opened.bind("embedder", "second")


def test_an_unusable_vector_leaves_the_clip_pending(memory, stream):
    add_clip(memory, stream, 0, 1)
    clip = add_clip(memory, stream, 1, 2, indexed=False)
    with pytest.raises(ModelError):
        memory.index_clip(clip, vector(1) * np.nan)
    with pytest.raises(InputError, match="reindex"):
        memory.index_clip(clip, vector(1)[:5])
    assert memory.pending(9) == [clip]


def test_threads_share_a_memory(tmp_path):
    def work(start):
        add_clip(memory, stream, start, start + 1)
        return memory.view(stream, 99).search(vector(start), 1)[0][0].start

    with Memory(tmp_path) as memory, ThreadPoolExecutor(4) as pool:
        stream = open_stream(memory)
        assert list(pool.map(work, range(40))) == list(range(40))
        assert memory.covered(stream) == [(0, 40)]

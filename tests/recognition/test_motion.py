"""Recording and matching, on drawn figures."""

from functools import cache

import pytest

from pearl_agent.perception.motion import Motion
from pearl_agent.perception.motion_recorder import MotionRecorder
from pearl_agent.recognition.moves_matching import find, place_of_movement, recognise
from pearl_agent.video.source import Shot
from tests.figures import HEIGHT, MOVES, ROOM, WIDTH, Figure


def scene(time, *figures, pan=0):
    shift = round(pan * time)
    image = ROOM[:HEIGHT].copy()
    for figure in figures:
        figure.draw(image, time)
    return image[:, shift : shift + WIDTH]


@cache
def film(seconds, *figures, pan=0):
    recorder = MotionRecorder()
    for step in range(round(seconds * 10) + 1):
        recorder.push(Shot.from_image(step / 10, scene(step / 10, *figures, pan=pan)))
    return recorder.pending


def examples(*names):
    return {name: [film(3.5, Figure(name))] for name in names or MOVES}


def names(performances):
    return [performance.name for performance in performances]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(("x", "size", "seconds"), [(0.25, 0.5, 1.4), (0.65, 0.85, 3.2)])
def test_a_move_is_known_on_another_body_place_size_and_speed(move, x, size, seconds):
    figure = Figure(move, (1.0,), seconds, x, size, colour=(250, 250, 230))
    [seen] = recognise(film(1.2 + seconds, figure), examples())
    assert seen.name == move
    assert seen.box.intersection(figure.box) > 0
    assert (seen.start, seen.end) == pytest.approx((1, 1 + seconds), abs=0.3 * seconds)


@pytest.mark.parametrize(
    ("move", "known"),
    [("squat", ["flap", "windmill", "kick"]), ("windmill", ["kick"]), ("flap", ["squat"])],
)
def test_an_unlike_move_is_none_of_these(move, known):
    assert recognise(film(2.7, Figure(move, x=0.4, size=0.6)), examples(*known)) == []


def test_a_move_counts_while_under_way_and_just_after():
    motion, known = film(6, Figure("flap", x=0.3)), examples("flap")
    seen = [names(recognise(motion.between(0, now), known)) for now in (0.4, 2.0, 3.2, 6)]
    assert seen == [[], ["flap"], ["flap"], []]


@pytest.mark.parametrize("boxes", [False, True])
def test_each_of_two_performers_gets_a_move(boxes):
    pair = Figure("flap", x=0.25, size=0.6), Figure("windmill", (0.8,), 1.7, x=0.75, size=0.6)
    seen = recognise(film(2.7, *pair), examples(), [figure.box for figure in pair if boxes])
    assert names(sorted(seen, key=lambda performance: performance.box.left)) == ["flap", "windmill"]


@pytest.mark.parametrize("move", ["flap", "windmill", "squat"])
@pytest.mark.parametrize("starts", [(0.5, 2.0, 3.5, 5.0), (0.5, 3.0, 7.7)])
def test_repetitions_are_counted(move, starts):
    found = find(film(9.5, Figure(move, starts, 1.5, x=0.4, size=0.6)), examples())
    assert names(found) == [move] * len(starts)
    assert [performance.start for performance in found] == pytest.approx(starts, abs=0.5)


def test_a_panning_camera_is_not_movement():
    assert not place_of_movement(film(3, Figure("flap", starts=()), pan=20))
    assert names(recognise(film(2.7, Figure("flap", x=0.6), pan=10), examples())) == ["flap"]


def test_stillness_is_nearly_free_and_matches_nothing():
    still = film(3, Figure("flap", starts=()))
    assert len(still.to_bytes()) < 20
    assert not place_of_movement(still)
    assert place_of_movement(examples()["flap"][0])
    assert recognise(still, examples()) == find(still, examples()) == []
    assert recognise(examples()["flap"][0], {"idle": [still], "unseen": []}) == []


def test_cuts_gaps_and_changes_of_size_are_not_movement():
    recorder, image = MotionRecorder(), scene(0, Figure("flap"))
    for time, picture in [(0, image), (0.1, 255 - image), (0.2, image[:90]), (5, image[9:99])]:
        recorder.push(Shot.from_image(time, picture))
    assert len(recorder.pending) == 0


def test_clips_stored_apart_join_into_the_same_motion():
    recorder, figure, stored = MotionRecorder(), Figure("flap"), []
    for frame in range(106):
        recorder.push(Shot.from_image(frame / 30, scene(frame / 30, figure)))
        if frame in (31, 60):
            stored.append(recorder.take(frame // 30).to_bytes())
    joined = Motion.join([recorder.pending, *map(Motion.from_bytes, stored * 2)])
    assert joined.to_bytes() == film(3.5, figure).to_bytes()


def test_the_record_up_to_a_time_ignores_what_follows():
    early = film(1.5, Figure("flap"))
    assert len(early) > 5
    assert film(3.5, Figure("flap")).between(0, 1.5).to_bytes() == early.to_bytes()


def test_damaged_bytes_are_refused():
    with pytest.raises(ValueError, match="damaged"):
        Motion.from_bytes(film(1.5, Figure("flap")).to_bytes()[:-5])

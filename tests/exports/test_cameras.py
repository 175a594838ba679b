"""Two cameras at once, neither of which has stored its open clip."""

from tests.exports.reading import cast_of, picture_of, scenes_of
from tests.grounded.test_streams import house, library  # noqa: F401


def test_each_camera_s_own_frames_are_saved(house, here):  # noqa: F811
    house.ask("Save the last 3 seconds of the yard as yard.mp4")
    house.ask("Take a snapshot of the yard as yard.jpg")
    house.ask("Save this as door.jpg")
    house.ask("Save a reel of Mira as mira.mp4")
    assert scenes_of(here / "yard.mp4") == [("red", 3)]
    assert [cast_of(picture_of(here / f"{each}.jpg")) for each in ("yard", "door")] == [
        "red",
        "blue",
    ]
    assert scenes_of(here / "mira.mp4") == [("red", 4), ("red+blue", 4), ("red", 4)]

    rows = [line.split() for line in house.says("Who was there when?").splitlines()[2:]]
    assert [(row[0], row[1], row[3]) for row in rows] == [
        ("Mira", "door", "12:00:00"),
        ("Tom", "yard", "12:00:00"),
        ("Mira", "yard", "12:00:04"),
        ("Tom", "door", "12:00:08"),
    ]

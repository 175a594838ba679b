import numpy as np
import pytest

from pearl_agent.errors import InputError
from pearl_agent.names import MAX_NAME
from pearl_agent.video.pictures import decode_jpeg
from tests.memory.building import BOX, define, features, jpeg, names, vector


def test_a_definition_comes_back_whole(memory, stream):
    frames = [(2.0, jpeg(2)), (3.0, jpeg(3))]
    shown = {"frames": frames, "motion": b"round", "label": "dog"}
    define(memory, stream, 4, "Windmill", "action", start=2, **shown)
    (concept,) = memory.view(stream, 4).concepts()
    (view,) = concept.views
    assert (concept.name, concept.kind, concept.rejected) == ("Windmill", "action", ())
    assert (view.stream, view.start, view.time, view.box) == ("a.mp4", 2, 4, BOX)
    assert (view.sentence, view.motion, view.photo) == ("This is Windmill.", b"round", False)
    assert view.label == "dog"
    np.testing.assert_array_equal(view.features, features(1000))
    assert [frame.time for frame in memory.view_frames(view)] == [2, 3]
    np.testing.assert_array_equal(memory.view_frames(view)[1].image, decode_jpeg(jpeg(3)))


def test_naming_again_adds_a_view_and_keeps_the_first_spelling(memory, stream):
    define(memory, stream, 1, "Zoë Strauß", description="first")
    define(memory, stream, 2, "ＺOE\u0308  STRAUSS", description="second")
    define(memory, stream, 3, "zoë strauß", description="", vector=None, features=None, box=None)
    (concept,) = memory.concepts()
    assert (concept.name, concept.description, len(concept.views)) == ("Zoë Strauß", "second", 3)


def test_a_script_run_twice_adds_nothing(memory, stream):
    def run(description):
        define(memory, stream, 1, "Mira", description=description)
        memory.reject(stream, 2, "Mira", frames=[(2, jpeg(2))], box=BOX, features=vector(2))
        memory.rename(stream, 2, "Mira", "Myra")
        define(memory, stream, 3, "Tom", seed=5)
        memory.rename(stream, 3, "Tom", "Tim")
        return memory.concepts()

    first = run("one wording")
    assert run("another wording") == first
    counts = [(each.name, len(each.views), len(each.rejected)) for each in first]
    assert counts == [("Myra", 1, 1), ("Tim", 1, 0)]


def test_a_rename_takes_effect_from_its_moment(memory, stream):
    define(memory, stream, 1, "mira")
    for old, new in [("MIRA", "Mira"), ("mira", "Myra"), ("Myra", "Mira"), ("mira", "Myra")]:
        memory.rename(stream, 5, old, new)
        assert names(memory.view(stream, 5)) == [new]
    assert names(memory.view(stream, 4)) == ["mira"]


def test_renaming_onto_a_known_name_merges(memory, stream):
    define(memory, stream, 1, "Tom", description="kept")
    define(memory, stream, 2, "Thomas", seed=7)
    memory.rename(stream, 3, "Thomas", "tom")
    (concept,) = memory.concepts()
    assert (concept.name, concept.description, len(concept.views)) == ("Tom", "kept", 2)


def test_a_thing_and_a_movement_never_mix(memory, stream):
    define(memory, stream, 1, "Tom")
    define(memory, stream, 2, "Spin", "action")
    with pytest.raises(InputError, match="cannot be merged"):
        memory.rename(stream, 3, "Spin", "Tom")
    define(memory, stream, 4, "Spin")
    assert [(each.kind, len(each.views)) for each in memory.concepts()] == [("entity", 1)] * 2


def test_correcting_an_unknown_name_lists_the_known(memory, stream):
    define(memory, stream, 1, "Tom")
    define(memory, stream, 9, "Mira")
    with pytest.raises(InputError, match=r"'Mira'\. Known names: 'Tom'\."):
        memory.rename(stream, 2, "Mira", "Myra")
    with pytest.raises(InputError, match="Known names"):
        memory.reject(stream, 2, "Mira", frames=[], box=None, features=None)


@pytest.mark.parametrize("name", ["", " \n", "x" * (MAX_NAME + 1)])
def test_an_empty_or_endless_name_is_refused(memory, stream, name):
    with pytest.raises(InputError, match=f"1 to {MAX_NAME} characters"):
        define(memory, stream, 1, name)


@pytest.mark.parametrize(
    "name", ["../x", "[bold]", "{0}", "O'Neil", "'); DROP TABLE events; --", ":time", "%", "小明"]
)
def test_a_name_stays_text(memory, stream, name):
    before = set(memory.path.parent.rglob("*"))
    define(memory, stream, 1, name)
    assert names(memory) == [name]
    assert set(memory.path.parent.rglob("*")) == before


def test_concepts_are_found_by_description(memory, stream):
    for time, name in enumerate(["Ann", "Ben", "Cy"]):
        define(memory, stream, time, name, vector=vector(time))
    define(memory, stream, 3, "Ben", vector=vector(3))
    define(memory, stream, 3, "Undescribed", vector=None)
    found = memory.view(stream, 9).concepts_like(vector(1) + vector(3) + vector(2) / 2, 2)
    assert [concept.name for concept in found] == ["Ben", "Cy"]

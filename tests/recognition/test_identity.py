"""Giving names to subjects, and reading the words that point at one."""

import numpy as np
import pytest

from pearl_agent.perception.features import describe
from pearl_agent.recognition.identity import Gallery, Look, gather_views, timeline
from pearl_agent.recognition.pointing import read_pointer
from pearl_agent.types import Box, Subject

GREY = np.full((32, 32, 3), 128, np.uint8)
RED, DRAB = (np.full_like(GREY, colour) for colour in ((200, 40, 40), (134, 128, 122)))


def subject(degrees, left=0.1, picture=GREY):
    """Subjects look the more alike, the nearer their angles are."""
    form = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], np.float32)
    features = describe(np.tile(form, (4, 4, 1)), picture, picture, is_person=True)
    return Subject(Box(left, 0.1, left + 0.2, 0.9), "person", 0.5, features)


def looks(*frames):
    return [Look(float(time), 0.0, subjects) for time, subjects in enumerate(frames)]


def here(found):
    return {name: match.subject for name, match in found.items() if match.score > 0}


MIRA, TOM = Gallery([subject(0).features]), Gallery([subject(30).features])


def test_names_compete_for_a_subject():
    only = subject(20)
    assert here(timeline(looks([only]), {"Mira": MIRA})[0]) == {"Mira": only}
    assert here(timeline(looks([only]), {"Mira": MIRA, "Tom": TOM})[0]) == {"Tom": only}


def test_colour_counts_for_nothing_in_a_grey_picture():
    """Tom's clothes are nearly grey by day, which must not make everyone Tom by night."""
    by_day = {
        "Mira": Gallery([subject(0, picture=RED).features]),
        "Tom": Gallery([subject(30, picture=DRAB).features]),
    }
    mira = subject(5)
    assert here(timeline(looks([mira]), by_day)[0]) == {"Mira": mira}


def test_in_a_grey_picture_someone_like_two_names_gets_neither():
    by_day = {
        "Mira": Gallery([subject(0, picture=RED).features]),
        "Tom": Gallery([subject(30, picture=DRAB).features]),
    }
    (match,) = timeline(looks([subject(14.5)]), by_day)[0].values()
    assert -0.1 < match.score <= 0


def test_a_poor_frame_is_steadied_by_those_before_and_never_by_those_after():
    good, poor = subject(10), subject(43)
    assert here(timeline(looks([good], [poor]), {"Mira": MIRA})[1]) == {"Mira": poor}
    assert here(timeline(looks([poor], [good]), {"Mira": MIRA})[0]) == {}


def test_following_a_subject_gives_views_and_rules_out_its_company():
    frames = looks(*([subject(turned), subject(-30, 0.6)] for turned in (0, 25, 50)))
    gallery = gather_views(frames, 0.0, frames[0].subjects[0])
    assert here(timeline(looks([subject(75)]), {"Mira": gallery})[0])
    assert not here(timeline(looks([subject(-30)]), {"Mira": gallery})[0])


@pytest.mark.parametrize(
    ("phrase", "noun", "cues", "skip"),
    [
        ("the tall woman with short hair", "woman", ("tall",), 0),
        ("the second dog from the left", "dog", ("left",), 1),
        ("the one with a cup in her left hand", "", (), 0),
        ("the red mug at the back", "red mug", ("back",), 0),
    ],
)
def test_pointing_words(phrase, noun, cues, skip):
    pointer = read_pointer(phrase)
    assert (pointer.noun, pointer.cues, pointer.skip) == (noun, cues, skip)

"""Giving names to tracks: by look, by face, and in the dark."""

from dataclasses import replace

import pytest

from pearl_agent.perception.tracker import Tracker
from pearl_agent.types import Box, Look
from tests.memory.building import vector
from tests.recognition.household import DRAB, GREY, person

HOUR = 3600


def test_names_compete_for_a_subject(door):
    door.names("Mira", person(1)).sees(3, person(1, turned=20))
    assert [*door.sight().now.visible] == ["Mira"]
    door.names("Tom", person(1, turned=30))
    assert [*door.sight().now.visible] == ["Tom"]


def test_nobody_is_in_two_places(door):
    mira, twin = person(1), person(1, turned=25, left=0.6)
    now = door.names("Mira", mira).sees(3, twin, mira).sight().now
    assert (now.visible["Mira"].left, len(now.strangers)) == (pytest.approx(0.1), 1)


def test_a_track_keeps_its_name_while_turning_away_but_learns_none_from_the_future(door):
    door.names("Mira", person(1))
    turning = [[person(1, turned=angle)] for angle in (0, 0, 0, 25, 50, 75)]
    door.records(turning).sees(10).records(turning[::-1])
    assert door.visits("Mira") == [(0, 6), (16, 22)]
    assert door.tidied().visits("Mira", at=17.5) == [(0, 6)]


def test_following_a_subject_gives_views_and_rules_out_its_company(door):
    company = person(1, turned=-30, left=0.6)
    door.records([person(1, turned=angle), company] for angle in (0, 25, 50)).cut()
    door.names("Mira", person(1), at=0)
    door.sees(20).sees(2, person(1, turned=75)).sees(20).sees(2, person(1, turned=-30))
    assert door.visits("Mira") == [(0, 3), (23, 25)]


def test_a_face_outranks_clothes(door):
    door.names("Mira", person(1, face=1))
    door.sees(3, person(2, face=1)).sees(10).sees(3, person(1, face=2))
    assert door.visits("Mira") == [(0, 3)]


def test_a_face_that_barely_matches_needs_the_clothes_to_match_too(door):
    def like_mira(outfit):
        seen = person(outfit, face=1)
        return replace(seen, face=seen.face._replace(vector=seen.face.vector + 0.93 * vector(7)))

    door.names("Mira", person(1, face=1)).sees(3, like_mira(2)).sees(10).sees(3, like_mira(1))
    assert door.visits("Mira") == [(13, 16)]
    by_night = replace(like_mira(2), features=person(2, picture=GREY).features)
    assert door.sees(10).sees(3, by_night).sight().now.unsure == ["Mira"]


def test_a_face_teaches_the_outfit_for_a_day(door):
    door.names("Mira", person(1, face=1)).sees(3, person(2, face=1))
    door.is_off(HOUR - 3).sees(3, person(2)).tidied()
    door.is_off(13 * HOUR).sees(3, person(2))
    assert door.visits("Mira") == [(0, 3), (HOUR, HOUR + 3)]


def test_a_learned_look_teaches_no_further_one(door):
    door.names("Mira", person(1, face=1)).sees(3, person(2, face=1))
    door.sees(10).sees(3, person(2, turned=25)).sees(10).sees(3, person(2, turned=50))
    assert door.visits("Mira") == [(0, 3), (13, 16)]


def test_colour_counts_for_nothing_in_a_grey_picture(door):
    """Tom's clothes are nearly grey by day, which must not make everyone Tom by night."""
    door.names("Mira", person(1)).names("Tom", person(1, turned=30, picture=DRAB))
    assert [*door.sees(3, person(1, turned=5, picture=GREY)).sight().now.visible] == ["Mira"]


def test_in_a_grey_picture_someone_like_two_names_gets_neither_unless_followed_into_it(door):
    door.names("Mira", person(1)).names("Tom", person(1, turned=30, picture=DRAB))
    unclear = person(1, turned=14.5, picture=GREY)
    now = door.sees(3, unclear).sight().now
    assert (now.visible, len(now.unsure)) == ({}, 1)
    assert [*door.sees(10).sees(3, person(1)).sees(300, unclear).sight().now.visible] == ["Mira"]


def test_a_short_occlusion_is_no_new_visit(door):
    door.names("Mira", mira := person(1)).sees(3, mira).sees(2).sees(3, mira).sees(5).sees(2, mira)
    assert door.visits("Mira") == [(0, 8), (13, 15)]


def test_whoever_is_replaced_on_the_spot_has_left(door):
    door.names("Mira", person(1)).names("Tom", person(2))
    door.sees(3, person(1)).sees(2, person(2, left=0.2)).sees(3, person(1))
    assert door.visits("Mira") == [(0, 3), (5, 8)]


def test_someone_who_is_found_twice_for_a_moment_keeps_their_name(door):
    top, whole = person(1, box=Box(0.1, 0.1, 0.3, 0.4)), person(1, turned=25)
    door.names("Mira", top).sees(4, top).sees(1, top, whole).sees(2, whole)
    assert door.visits("Mira") == [(0, 7)]


def test_someone_who_is_found_twice_is_not_handed_to_a_look_alike_s_track(door):
    mira, twin = person(1), person(1, turned=48, left=0.7)
    whole, top = person(1, turned=22), person(1, box=Box(0.1, 0.1, 0.3, 0.4))
    looks = [Look("door", t, 0, seen) for t, seen in enumerate([(mira, twin), (whole, top)])]
    (twins,) = [trail for trail in Tracker(looks).trails if trail.sightings[0].subject is twin]
    assert len(twins.sightings) == 1


def test_a_weak_face_links_only_where_the_framing_excuses_another_look():
    def trails(box):
        other = person(2, face=1, box=box)
        other = replace(other, face=other.face._replace(vector=vector(501) + 0.85 * vector(7)))
        seen = person(1, face=1), other
        return len(Tracker([Look("door", t, 0, (it,)) for t, it in enumerate(seen)]).trails)

    assert (trails(Box(0.1, 0.1, 0.3, 0.9)), trails(Box(0, 0, 0.8, 1))) == (2, 1)


def test_a_cut_ends_a_track(door):
    door.names("Mira", person(1)).sees(3, person(1, turned=25)).cut()
    assert door.sees(3, person(1, turned=50, left=0.6)).visits("Mira") == [(0, 3)]


def test_a_photo_on_the_wall_is_no_visitor_unless_it_is_named_there(door):
    framed = person(1, face=1, box=Box(0.1, 0.1, 0.2, 0.3), stirred=False)
    door.names("Mira", person(1, face=1)).sees(200, framed)
    assert (door.visits("Mira"), door.strangers()) == ([], {})
    assert door.names("Mira", framed, at=1).visits("Mira") == [(0, 200)]


def test_someone_who_came_in_and_sits_still_stays(door):
    def at(left, stirred):
        return person(1, box=Box(left, 0.1, left + 0.1, 0.4), stirred=stirred)

    door.names("Mira", person(1)).records([at(left, True)] for left in (0.1, 0.3, 0.5))
    assert door.sees(300, at(0.5, False)).tidied().visits("Mira") == [(0, 303)]

"""Looks made up a second at a time, and what is made of them."""

import numpy as np

from pearl_agent.lookup.timeline import visits_of
from pearl_agent.memory.moment import Moment
from pearl_agent.perception.features import describe
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.recognition.looks import Looks
from pearl_agent.recognition.sight import Sight
from pearl_agent.recognition.strangers import strangers
from pearl_agent.recognition.upkeep import Upkeep
from pearl_agent.types import Box, Face, Subject
from tests.memory.building import define, jpeg, open_stream, vector

GREY = np.full((32, 32, 3), 128, np.uint8)
RED, DRAB = (np.full_like(GREY, colour) for colour in ((200, 40, 40), (134, 128, 122)))


def person(outfit, face=None, *, left=0.1, turned=0, picture=RED, box=None, stirred=True):
    """Two outfits, or two faces, have nothing in common. Turned by 40 degrees, one is lost."""
    angle = np.radians(turned)
    form = np.cos(angle) * vector(outfit) + np.sin(angle) * vector(999)
    features = describe(np.tile(form, (2, 2, 1)), picture, picture, is_person=True)
    face = None if face is None else Face(vector(500 + face), 0.9)
    return Subject(box or Box(left, 0.1, left + 0.2, 0.9), "person", 0.5, features, face, stirred)


class Camera:
    def __init__(self, memory, name="door", epoch=None):
        self.memory, self.stream, self.time = memory, open_stream(memory, name, epoch), 0.0
        self._open = {}

    def sees(self, seconds, *subjects):
        return self.records([subjects] * seconds)

    def records(self, frames):
        """In clips of full length, so that there is no cut but where `cut` puts one."""
        for subjects in frames:
            self._open[self.time] = subjects
            self.time += 1
            if len(self._open) == 8:
                self.cut()
        return self

    def cut(self):
        looks, self._open = self._open, {}
        if looks:
            frames = [(time, jpeg(0)) for time in looks]
            clip = self.memory.add_clip(self.stream, min(looks), self.time, frames)
            self.memory.add_looks(clip, looks)
        return self

    def is_off(self, seconds):
        self.cut().time += seconds
        return self

    def names(self, name, subject, at=None):
        """From a photo, unless it is at a time."""
        shown = {"features": subject.features, "face": subject.face, "box": subject.box}
        define(self.memory, self.stream, at or 0, name, **shown, photo=at is None)
        return self

    def tidied(self):
        Upkeep(self.cut().memory, Impressions()).finish()
        return self

    def sight(self, at=None):
        view = self.cut().memory.view(self.stream, self.time - 0.5 if at is None else at)
        return Sight(Looks(Moment(view), self.memory, None, Impressions()))

    def visits(self, name, at=None):
        return [(hit.start, round(hit.end + 0.01)) for hit in visits_of(self.sight(at), name)]

    def strangers(self):
        """How many visits each has made, by their number."""
        return {number: len(each.visits) for number, each in strangers(self.sight()).items()}

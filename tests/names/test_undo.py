"""Any sequence of changes, undone, leaves every answer as it was."""

import math
import random
from contextlib import ExitStack

import pytest

from pearl_agent import Assistant, Box, Settings
from pearl_agent.library import Library
from pearl_agent.lookup.roster import roster
from pearl_agent.memory.moment import Moment
from pearl_agent.recognition.strangers import strangers

NAMES = ["Sam", "Greg", "Olga", "Pete"]
QUESTIONS = ["Who is here?", "When was Sam here?", "Who was here the longest?", "/strangers"]


class Sitting(ExitStack):
    """Both days, indexed, over one library."""

    def __init__(self, folder, days):
        super().__init__()
        settings = Settings(memory=folder, method="grounded")
        self.library = self.enter_context(Library(settings))
        self.memory, self._asked = self.library.memory, None
        self.days = [
            self.enter_context(Assistant(path, settings=settings, library=self.library))
            for path in days.values()
        ]
        for day in self.days:
            day.advance()
            day.flush()

    def state(self):
        """What is known early and late in each day, and after both."""
        self.library._upkeep.finish()
        views = [self.memory.view(day.stream, time) for day in self.days for time in (3, 9)]
        sights = [self.library.stored_sight(Moment(v)) for v in (*views, self.memory.everything())]
        return [
            (roster(sight), {number: each.visits for number, each in strangers(sight).items()})
            for sight in sights
        ]

    def answers(self):
        turns = [day.ask(text, at=9, history=False) for day in self.days for text in QUESTIONS]
        return [(turn.answer, turn.evidence) for turn in turns]

    def change(self, chance):
        """One action of the user's, in either day and at any time in it. It may change nothing."""
        known = [each.name for each in self.memory.concepts()] or NAMES
        old, new = chance.choice(known), chance.choice(NAMES)
        if self._asked:
            (day, at), self._asked = self._asked, None
            return day.ask(chance.choice(["yes", "yes", "correct it", "no"]), at=at)
        day, at = chance.choice(self.days), chance.randrange(10)
        if chance.random() < 0.1 and self.memory.concepts():
            return self.memory.rename(self.memory.stream(), math.inf, old, new)
        text = chance.choice(
            [
                *(
                    f"This is {new}",
                    f"This is {{{new}}}",
                    f"Stranger {chance.randint(1, 6)} is {new}",
                ),
                *(f"No, that's {new}", f"That isn't {old}", f"That's not {old}, it's {new}"),
                *(f"Rename {old} to {new}", f"Merge {old} into {chance.choice(known)}"),
            ]
        )
        box = Box(0, 0, 0.2, 0.2) if chance.random() < 0.1 else None
        if day.ask(text, at=at, box=box).kind == "question":
            self._asked = day, at
        return None

    def events(self):
        return self.memory._catalogue.value("SELECT count(*) FROM events")


@pytest.mark.parametrize("seed", range(2))
def test_changes_undone_in_turn_leave_every_answer_as_it_was(seed, days, fake_models, tmp_path):
    chance, states = random.Random(seed), []
    with Sitting(tmp_path / "memory", days) as sitting:
        sitting.state()
        sitting.days[0].ask("This is Sam", at=1)
        state, answers = sitting.state(), sitting.answers()
        while len(states) < 8:
            events = sitting.events()
            sitting.change(chance)
            if sitting.events() > events:
                states.append(state)
                state = sitting.state()
    with Sitting(tmp_path / "memory", days) as sitting:
        assert sitting.state() == state
        for day in sitting.days:
            day.ask("Hello")  # Or an undo would only withdraw an open question.
        while states:
            assert chance.choice(sitting.days).ask("Undo that").kind == "correction"
            assert sitting.state() == states.pop()
        assert sitting.answers() == answers
        assert sitting.memory.verify().problems == ()
